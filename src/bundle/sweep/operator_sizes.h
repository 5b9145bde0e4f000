#pragma once

// The sizes at which a custom operator is called again. All that is known of it is one call of its tiling function.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tileprobe::bundle {

using Shapes = std::vector<std::vector<std::int64_t>>;

/// The lengths that can change alone, longest first. Axes of one length change together. A length is tied if an
/// attribute equals it, or if it may be a product or a factor of others; all are, if an output has a length of its own.
std::vector<std::int64_t> free_lengths(const Shapes& inputs, const Shapes& outputs,
                                       const std::vector<double>& attributes);

/// The values to try in place of one length of these tensors, each with its reason.
std::map<std::int64_t, std::string> operator_sizes_around(std::int64_t length, const Shapes& tensors);

}  // namespace tileprobe::bundle
