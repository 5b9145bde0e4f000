#pragma once

// A suspicion about a graph is a repair that can be tried. Each file beside this one proposes those of one kind.

#include <functional>
#include <string>
#include <vector>

#include "device/record.h"
#include "ir/graph.h"

namespace tileprobe {

struct Repair {
  Cause cause;
  std::vector<Site> sites;  ///< Where it may be needed; perhaps nowhere.
  /// The graph with the repair made at some of those sites. It may refuse.
  std::function<ir::Graph(const std::vector<Site>&)> apply;
  std::function<Wording(Site)> describe;
  std::string change;  ///< Completes "with …, all elements match".
  /// Whether integers may then still be one off. Quantisation rounds ties apart from its reference, wrapped or not.
  bool leaves_a_step = false;
};

/// Writes each output whose name is given to another tensor.
Repair write_shadowed_outputs(const LaunchRecord& record);
/// Lets Python variables change from one iteration to the next.
Repair thaw_counters(const LaunchRecord& record);
/// Stops at the valid shape again, where `--padding read` has made a reduction read on.
Repair skip_padding(const LaunchRecord& record);
Repair saturate_casts(const LaunchRecord& record);
/// Does in fp64 the integer arithmetic that goes through fp32.
Repair widen_integer_arithmetic(const LaunchRecord& record);
/// Cuts views to lengths that the kernel holds elsewhere, the likeliest first. It takes a run to find them.
std::vector<Repair> cut_views(const LaunchRecord& record);

}  // namespace tileprobe
