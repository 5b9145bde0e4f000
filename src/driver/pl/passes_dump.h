#pragma once

// The passes_dump/ of a `pl` program: a graph for each stage, and the manifest by which `tileprobe bisect` takes them.

#include <filesystem>

#include "driver/compilation.h"

namespace tileprobe::driver {

/// 00_frontend.ir and NN_after_PASS.ir, in place of those of an earlier compilation. Only with `is_explicit` do tiles
/// show their memory spaces.
void write_passes_dump(const Compilation& compilation, const std::filesystem::path& folder, bool is_explicit);

/// Adds what `bisect` is to run the stages on, unless that is over 256 MiB.
void add_dump_inputs(const Compilation& compilation, const std::filesystem::path& folder,
                     std::span<const Tensor> inputs, std::uint64_t seed);

}  // namespace tileprobe::driver
