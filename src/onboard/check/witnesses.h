#pragma once

// What the other dumps say of a tile that has only a likeness, or nothing, to go by.

#include "onboard/check/walk.h"

namespace tileprobe::onboard {

/// Where a task reads another content than the box was last written with, one of the two dumps is wrong. The one that
/// is like the simulator tells the place of both.
void place_conflicting_boxes(const flow::Tape& tape, Readings& readings);

/// An output that disagrees, although the same output of every other task of its function agrees.
std::optional<std::size_t> odd_one_out(const Readings& readings, const std::vector<Outcome>& outcomes);

}  // namespace tileprobe::onboard
