#pragma once

// The search for the smallest run that fails in the same way. The runs themselves are the caller's.

#include <functional>

#include "diagnose/result.h"

namespace tileprobe::bundle {

/// How much a run does. Of two, the one that comes first in this order of fields is the smaller.
struct Extent {
  std::int64_t launches = 0;
  std::int64_t elements = 0;  ///< Of the launches' tensors.
  std::int64_t cores = 0;
  std::int64_t stores = 0;  ///< Of a tile or a part of one, as far as they were recorded.

  auto operator<=>(const Extent&) const = default;
};

/// Of all launches of this process.
Extent extent_so_far();

std::vector<Reduced::Change> changes_between(const Extent& before, const Extent& after);

/// Whether the second run has the first's leading cause at its line, and no problem that the first lacks. Where no
/// cause is known, the same comparison must fail. The two may have run copies of the files.
bool keeps_failure(const Report& first, const Report& again);

/// A value for each thing that can shrink.
using Values = std::vector<std::int64_t>;

/// Tries candidates in their order, and gives the position of the first that is smaller and keeps the failure.
using Attempt = std::function<std::optional<std::size_t>(const std::vector<Values>&)>;

Values shrink(Values values, const Attempt& attempt);

}  // namespace tileprobe::bundle
