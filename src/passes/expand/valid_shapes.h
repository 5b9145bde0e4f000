#pragma once

// The valid shapes that the interpreter finds while it runs, as expressions.

#include <span>

#include "passes/expand/arithmetic.h"

namespace tileprobe::passes::expand {

struct Extents {
  Exprs shape;
  Exprs valid;  ///< Each entry lies between 0 and that of `shape`.
};

/// The valid shape of a node's results, which have this shape. The caller clamps it to that shape.
Exprs valid_shape_of(const Node& node, std::span<const Extents> operands, const Exprs& shape);

}  // namespace tileprobe::passes::expand
