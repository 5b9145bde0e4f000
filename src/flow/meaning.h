#pragma once

#include "flow/event.h"

namespace tileprobe::flow {

/// What an event of this form gives under a recipe. Operands are taken as they come, however wide; for a source or an
/// opaque event, the one operand is its recorded values. Integers are exact up to 2^53.
std::vector<double> results_of(const Event& event, const Recipe& recipe, std::vector<std::vector<double>> operands);

void round_to(DType dtype, std::span<double> values, CastMode mode = {});

/// Whether an op means something only at its own width.
bool acts_on_bits(Op op);

}  // namespace tileprobe::flow
