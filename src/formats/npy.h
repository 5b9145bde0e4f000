#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/elements.h"

namespace tileprobe::formats {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// A NumPy array as an .npy file or a pickle describes it.
struct NumpyArray {
  std::string descr;  ///< "<f4"
  bool fortran_order = false;
  Shape shape;
  Bytes data;

  /// Whether it holds strings or dates, which are passed over among other arrays.
  [[nodiscard]] bool holds_labels() const;

  /// `hint` is the type of one-byte elements that NumPy calls void.
  [[nodiscard]] Tensor tensor(std::optional<DType> hint, Copies& copies) const;
};

/// Versions 1 to 3.
NumpyArray parse_npy(const Bytes& file);

}  // namespace tileprobe::formats
