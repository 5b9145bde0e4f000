#pragma once

#include "ir/run/step.h"

namespace tileprobe::ir {

/// Refuses an attribute that is neither a double nor an integer expression.
void require_number(const Signature& signature, std::string_view key);

/// Such a number in every element. An integer wraps, and a double is rounded, or cut off for an integer type.
Tensor filled_with(const Step& step, std::string_view key, DType dtype, const Shape& shape);

}  // namespace tileprobe::ir
