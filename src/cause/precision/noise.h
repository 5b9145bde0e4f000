#pragma once

// What rounding may do to a result is measured, not derived: the tape is computed in fp64 several times, with seeded
// errors of a rounding's size added. Errors that cancel or grow in the program then do so in the measure too.

#include "cause/precision/stage.h"

namespace tileprobe::cause::precision {

/// The error added to an event's results: `times` roundings to `dtype`.
struct Grain {
  DType dtype = DType::f64;
  double times = 0;
  bool spares_exact = true;  ///< A result that the type holds gets none.
};

using Noise = std::function<Grain(const Step&, const flow::Event&)>;

/// The root mean square of how far each compared element moves, while every decision stays as it is without noise.
Values spread_under(const Stage& stage, const Noise& noise);

/// The furthest that each element moves, on either side, when the noise changes decisions and nothing else. Equal
/// elements of a sort change places too. It is infinite where data is chosen by an index that changes.
Numbers jumps_under(const Stage& stage, const Noise& noise);

/// The most roundings that follow one another on the way to a kernel's output.
double depth_of(const Stage& stage);

}  // namespace tileprobe::cause::precision
