#pragma once

#include <nanobind/nanobind.h>

#include "tensor/tensor.h"

namespace tileprobe {

/// A Python array as the core sees it. The tensor keeps the array alive, and may be dropped on any thread.
struct PythonArray {
  Tensor tensor;
  bool writable = false;  ///< A write through `tensor.data` is allowed, and reaches the caller's array.
  bool copied = false;  ///< `tensor` is not the caller's memory: a list, or a byte-swapped, unaligned or sparse array.
};

/// Whether this is a NumPy array or a torch tensor, as opposed to a number or a list. Imports neither.
bool is_array(nanobind::handle object);

/// The element type that a name, a NumPy dtype or a torch dtype stands for.
DType to_dtype(nanobind::handle type, std::string_view what = "the array");

/// Views a NumPy array or a torch tensor in place; anything else goes through `numpy.asarray`. `what` names the
/// object in a refusal: "the golden", "argument 2".
PythonArray to_array(nanobind::handle object, std::string_view what = "the array");

inline Tensor to_tensor(nanobind::handle object, std::string_view what = "the array") {
  return to_array(object, what).tensor;
}

}  // namespace tileprobe
