#pragma once

// Task timings as the page draws them:
//
//     {"name", "unit", "note", "texts", "lanes": [name], "tasks": [[lane, start, duration, name, facts]], "links":
//     [[from, to]]}
//
// Each reader refuses, with the line, a file that breaks its form.

#include "ir/forms/json_document.h"
#include "view/data.h"
#include "view/topology.h"

namespace tileprobe::view {

/// A Chrome trace, such as merged_swimlane.json.
Json lanes_of_trace(const ir::JsonValue& trace);

/// A list of cores with their tasks, such as tilefwk_L1_prof_data.json.
Json lanes_of_cores(const ir::JsonValue& cores, const Topology& topology);

/// The tasks of a topo.json, as a function for `GraphShelf`.
Json graph_of_topology(const ir::JsonValue& topology);

}  // namespace tileprobe::view
