#pragma once

#include <nanobind/nanobind.h>

#include "device/graph_launch.h"

namespace tileprobe {

using DTypeNames = std::vector<std::optional<std::string>>;

/// Arrays where they lie. `dtypes` may reinterpret each.
std::vector<GraphArgument> to_graph_arguments(const nanobind::sequence& tensors,
                                              const std::optional<DTypeNames>& dtypes);

}  // namespace tileprobe
