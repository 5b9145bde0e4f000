#pragma once

#include <cstdint>

#include "tensor/layout.h"
#include "trace/site.h"

namespace tileprobe::ir {

/// An element's taint, in a form whose maximum is the worse of two. 0 is clean.
using Mark = std::uint16_t;
inline constexpr DType kMarkType = DType::u16;

/// What a tensor value holds at run time.
struct Held {
  Shape shape;
  Shape valid;
  /// From the origin, and at least the valid box. A view may know more of its source than it declares valid.
  Tensor data;
  /// Of the shape of `data`. It has no memory if all is clean, or if the run tracks no taint.
  Tensor marks;
  /// The node that made it.
  Site site = kNoSite;

  [[nodiscard]] bool is_marked() const { return marks.data != nullptr; }
};

}  // namespace tileprobe::ir
