#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "ir/forms/json_document.h"

namespace tileprobe::view {

/// Which tasks wait for which.
struct Topology {
  bool has_sequences = false;  ///< Otherwise every task is of sequence 0.
  /// By sequence and task. A successor is of the same sequence.
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<std::int64_t>> successors;
};

/// From the list of a topo.json.
Topology static_topology(const ir::JsonValue& tasks);

/// From the text of a dyn_topo.txt.
Topology dynamic_topology(std::string_view table);

}  // namespace tileprobe::view
