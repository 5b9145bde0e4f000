#pragma once

#include "numeric/matmul.h"

namespace tileprobe {

/// The fast path of `multiply`, for a result that is not empty.
void multiply_in_blocks(const ProductForm& form, DType accumulator, std::span<const Product> batch);

}  // namespace tileprobe
