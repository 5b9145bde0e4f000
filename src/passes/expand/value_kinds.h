#pragma once

#include <vector>

#include "ir/graph.h"

namespace tileprobe::passes::expand {

/// What a tensor is, once ExpandFunction has run.
enum class ValueKind : std::uint8_t {
  tile,
  plain_memory,  ///< A GM tensor of static shape, all of which is always valid.
  memory,        ///< Any other GM tensor.
};

std::vector<ValueKind> value_kinds(const ir::Graph& graph);

}  // namespace tileprobe::passes::expand
