#pragma once

// Computes a launch once more, event by event, and holds each dumped element against it. The device's value then takes
// the simulator's place, so each tensor is judged by the device's own earlier ones, and a fault shows only once.

#include "onboard/check/dumped.h"

namespace tileprobe::onboard {

/// One element, side by side.
struct Gap {
  std::int64_t position = 0;
  double device = 0;
  double allowed = 0;
  double share = 0;  ///< Of the allowance that the difference takes.
};

struct Outcome {
  std::int64_t agreeing = 0;
  std::int64_t identical = 0;  ///< Of those.
  std::int64_t unjudged = 0;   ///< They differ, and depend on values that no dump holds.
  Ranges wrong;
  Gap widest;
};

/// An outcome for each reading. `unknown` are the ids of inputs that the device may have held other values for.
std::vector<Outcome> walk(const flow::Tape& tape, const Readings& readings, const Ranges& unknown);

}  // namespace tileprobe::onboard
