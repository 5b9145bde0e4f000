#pragma once

#include "repair/edits/lead.h"
#include "repair/edits/operations.h"

namespace tileprobe::repair {

/// `r = operation(r, other)`. A step of one operand has no `other`.
struct Step {
  const Operation& operation;
  std::string other;
  Kind kind = Kind::real;  ///< Of `other`.
};

Step step_of(Text name, std::string other = {}, Kind kind = Kind::real);

/// Applies a step to a value that the statement takes, or to the one that it gives.
void offer_step(const Lead& lead, double cost, const Step& step, const Expr& value, bool is_result);

}  // namespace tileprobe::repair
