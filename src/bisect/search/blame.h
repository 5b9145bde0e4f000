#pragma once

// The words for each way in which a node can be wrong.

#include "bisect/search/history.h"

namespace tileprobe::bisect {

/// An execution, with its moment and its inputs.
Culprit blame(const History& history, const Event& event, std::string role);

/// An execution of the wrong stage that has the inputs of its counterpart, and does something else with them.
Culprit blame_change(const History& before, const Event& old, const History& after, const Event& event);

/// The node that overwrote an input between its producer and its reader.
Culprit blame_overlap(const History& history, const Event& reader, const Input& input);

/// The write into another variable at the same address, between a write and the read that does not get its values.
std::optional<Culprit> blame_shared_workspace(const History& history, const Event& write, const Event& reader);

/// A write of the right stage that the wrong one never makes; or the loop or the call that leaves it out.
Culprit blame_omission(const History& before, const Event& write, const History& after);

}  // namespace tileprobe::bisect
