#pragma once

// Where the evidence that every language leaves points in a graph, and in the words of PyPTO.

#include <optional>

#include "diagnose/evidence.h"
#include "diagnose/result.h"

namespace tileprobe {

/// The loop, branch or write that left out `bytes` bytes of an output, the first of them at `offset`.
Finding blame_graph_gap(const Output& output, std::int64_t offset, std::int64_t bytes);

/// The line that let garbage into a result. `store` is the write that carried it out, if that is known.
Finding blame_graph_garbage(const Root& root, Site store);

/// The write that gave a compared element its value, and the indices of the loops around it.
std::optional<Provenance> graph_provenance(const Compared& compared, const Output& output, std::int64_t element);

}  // namespace tileprobe
