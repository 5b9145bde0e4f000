#pragma once

// The `pl` dialect has two readings of a reduction over a partly valid tile. Its instruction library stops at the valid
// shape, as the IR does. Its documents say that a load pads with zeros, which arithmetic changes and a reduction reads.
// The front end marks such reductions `may_read_padding`.

#include <span>
#include <vector>

#include "diagnose/result.h"
#include "ir/graph.h"

namespace tileprobe::padding {

/// The graph under the documented reading, at some lines or else at all.
ir::Graph read_at(const ir::Graph& graph, std::span<const Location> lines = {});

bool has_marked_reduction(const ir::Graph& graph);

/// One unconfirmed finding for each line at which the documented reading changes what some launch so far has written.
std::vector<Finding> suspects();

/// Whether a second run fails a comparison, or fails at all, where the first did not.
bool fails_anew(const Report& first, const Report& again);

/// `failure` is the run in which the culprits read their padding.
Report with_hazards(Report first, std::vector<Finding> culprits, const Report& failure);

}  // namespace tileprobe::padding
