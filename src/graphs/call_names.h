#pragma once

#include <unordered_map>

#include "ir/graph.h"

namespace tileprobe::graphs {

/// What joins a task in the files of a run to its call, its ROOT and its LEAF in the graph files.
struct CallNames {
  std::size_t call_magic = 0;
  std::size_t root_index = 0;
  std::uint64_t root_hash = 0;
  std::int64_t leaf_index = 0;
  std::uint64_t leaf_hash = 0;
};

std::unordered_map<const ir::Node*, CallNames> name_calls(const ir::Graph& graph);

}  // namespace tileprobe::graphs
