#pragma once

// Loops that are written for contiguous elements, applied to strided tensors.

#include <functional>

#include "ops/elementwise.h"
#include "tensor/layout.h"

namespace tileprobe::ir {

using RowLoop = std::function<void(std::byte* out, std::span<const Input> inputs, std::size_t count)>;

/// Covers `out` with calls of `loop`, on several threads if it is large. The inputs broadcast to it, and one of them
/// may be `out` itself.
void map_rows(const Tensor& out, std::vector<Tensor> inputs, const RowLoop& loop);

}  // namespace tileprobe::ir
