#pragma once

// What the tape needs to know of the operations that compute.

#include "flow/event.h"
#include "ir/run/step.h"

namespace tileprobe::ir {

/// For an operation of `Spread::elementwise`.
flow::Recipe elementwise_recipe(const Step& step);

/// The attribute "kind".
Reduction reduction_of(const Attributes& attributes);

/// The operands of a matmul as they are multiplied, with equal batch axes. `start` may have no memory.
struct Factors {
  Tensor a, b, start;
};
Factors factors_of(Step& step);

}  // namespace tileprobe::ir
