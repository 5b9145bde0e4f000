#pragma once

#include <functional>

#include "compare/compare.h"
#include "flow/tape.h"
#include "trace/finding.h"

namespace tileprobe::cause {

namespace precision {
class Stage;
}

/// A comparison that failed, on the tape of its test. Positions are row-major indices of the compared arrays.
struct Failure {
  const flow::Tape& tape;
  flow::Ids actual;  ///< The side that a kernel had a part in.
  flow::Ids golden;  ///< Mere sources, if the reference was not recorded.
  const Comparison& comparison;
  Ranges wrong;
  std::optional<Location> location;  ///< Of the comparison.
  /// A search asks this between its steps, and gives what it has once the answer is no.
  std::function<bool()> has_time;
  bool is_tolerance_guessed = false;                      ///< The test compares by hand, and only its verdict is known.
  mutable std::shared_ptr<const precision::Stage> stage;  ///< For `Stage::of` alone.
};

}  // namespace tileprobe::cause
