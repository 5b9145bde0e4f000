// "unfold": lays out the windows of a convolution as columns, so that a matmul does the rest.
//
//     [batch, channels, places...]  =>  [batch, groups, channels of a group * taps of the window, windows]
//
// "window", "strides" and "dilations" have an entry for each axis of places, and "paddings" has two. Zeros surround the
// valid places.

#include <algorithm>

#include "base/error.h"
#include "ir/operations/families.h"
#include "ir/run/step.h"

namespace tileprobe::ir {
namespace window {
namespace {

constexpr std::size_t kFirstPlace = 2;
constexpr std::size_t kMostPlaceAxes = 3;
constexpr std::int64_t kLargest = INT32_MAX;  // So that no product of two overflows.

Shape sizes_of(const Attributes& attributes, std::string_view key, std::size_t count, std::int64_t least) {
  Shape sizes = attributes.integers(key);
  if (sizes.size() != count || std::ranges::min(sizes) < least || std::ranges::max(sizes) > kLargest)
    refuse("`{}` must be {} numbers from {} to {}", key, count, least, kLargest);
  return sizes;
}

struct Geometry {
  Shape window, strides, dilations, paddings;
  Shape counts;  ///< Of windows, along each axis.

  Geometry(const Attributes& attributes, const Shape& shape)
      : window(sizes_of(attributes, "window", shape.size() - kFirstPlace, 1)),
        strides(sizes_of(attributes, "strides", window.size(), 1)),
        dilations(sizes_of(attributes, "dilations", window.size(), 1)),
        paddings(sizes_of(attributes, "paddings", 2 * window.size(), 0)) {
    for (std::size_t axis = 0; axis < window.size(); ++axis) {
      const std::int64_t padded = shape[kFirstPlace + axis] + paddings[2 * axis] + paddings[2 * axis + 1];
      const std::int64_t span = (window[axis] - 1) * dilations[axis] + 1;
      if (span > padded) refuse("a window that spans {} does not fit in {}", span, padded);
      counts.push_back((padded - span) / strides[axis] + 1);
    }
  }
};

Types infer_unfold(const Signature& signature) {
  const Type& source = signature.operands.front();
  const Shape& shape = source.shape;
  if (source.is_dynamic() || shape.size() <= kFirstPlace || shape.size() > kFirstPlace + kMostPlaceAxes)
    refuse("its operand must have a static shape of 3 to 5 axes");
  if (bits(source.dtype) < 8) refuse("it is not defined for {}", name(source.dtype));
  const std::int64_t groups = signature.attributes.integer("groups");
  if (groups < 1 || shape[1] % groups != 0) refuse("{} channels do not make {} groups", shape[1], groups);
  const Geometry geometry(signature.attributes, shape);
  const std::int64_t depth = count_of({shape[1] / groups, count_of(geometry.window)});
  return {{source.dtype, {shape[0], groups, depth, count_of(geometry.counts)}}};
}

/// Copies what one tap of the window sees. `to` is [batch, channels, windows...].
void copy_tap(const Geometry& geometry, const Shape& tap, const Tensor& to, const Tensor& source) {
  Box windows{Shape(to.shape.size()), to.shape}, places = windows;
  for (std::size_t i = 0; i < tap.size(); ++i) {
    const std::size_t axis = kFirstPlace + i;
    const std::int64_t stride = geometry.strides[i], shift = tap[i] * geometry.dilations[i] - geometry.paddings[2 * i];
    const auto first_window_at = [&](std::int64_t place) {
      return std::clamp<std::int64_t>((place - shift + stride - 1) / stride, 0, geometry.counts[i]);
    };
    windows.offsets[axis] = first_window_at(0);
    windows.extents[axis] = places.extents[axis] = first_window_at(source.shape[axis]) - windows.offsets[axis];
    places.offsets[axis] = windows.offsets[axis] * stride + shift;
  }
  Tensor seen = slice(source, places);
  for (std::size_t i = 0; i < tap.size(); ++i) seen.strides[kFirstPlace + i] *= geometry.strides[i];
  copy_into(slice(to, windows), seen);
}

void unfold(Step& step) {
  const Geometry geometry(step.attributes(), step.shape(0));
  Shape extents = step.valid(0), valid = step.result_type().shape;
  extents[1] = step.shape(0)[1];
  valid[0] = extents[0];
  const Tensor source = step.input(0, extents), result = step.output(valid);
  if (result.count() == 0) return;
  copy_into(result, repeated_code(result.dtype, valid, 0));

  const std::int64_t taps = count_of(geometry.window), windows = valid.back();
  std::ranges::copy(geometry.counts, extents.begin() + kFirstPlace);
  Tensor to = Tensor::over(result.dtype, extents, result.data);
  to.strides[1] = taps * windows;
  to.strides[0] = extents[1] * taps * windows;
  for (std::int64_t tap = 0; tap < taps; ++tap, to.data += bytes_of(to.dtype, windows))
    copy_tap(geometry, coordinates_of(geometry.window, tap), to, source);
}

constexpr Operation kRows[] = {{"unfold", 1, 1, infer_unfold, unfold, Spread::with_data}};

}  // namespace
}  // namespace window

Operations window_operations() { return window::kRows; }

}  // namespace tileprobe::ir
