#pragma once

// The layouts in which an NPU holds tensors, and the way back from them.

#include <string_view>

#include "dumps/catalog.h"

namespace tileprobe::dumps {

struct LayoutRequest {
  std::string layout;          ///< "ND" for the tensor's own, or "NCHW", "NHWC" or "HWCN". Empty leaves it as stored.
  std::optional<Shape> shape;  ///< Stands for the original shape that the dump records.

  /// From the flags' texts, in any letter case. Refuses a layout that is none of those.
  static LayoutRequest of(std::string_view layout, std::optional<Shape> shape = {});
};

/// Whether this is FRACTAL_NZ, NC1HWC0 or FRACTAL_Z.
bool is_private_layout(std::string_view layout);

/// The entry's elements in the layout asked for, without padding if the original shape is known. Refuses an entry that
/// has none, a layout that we cannot undo, and shapes that do not fit it.
Tensor load_as(const Entry& entry, const LayoutRequest& request);

}  // namespace tileprobe::dumps
