#include "formats/elements.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "formats/limits.h"

namespace tileprobe::formats {
namespace {

template <std::size_t Width>
void swap_each(char* data, std::size_t size) {
  for (std::size_t at = 0; at + Width <= size; at += Width) std::reverse(data + at, data + at + Width);
}

}  // namespace

Copies::Copies(const Bytes& file) : allowance_(file.view.size() + (kMaxUnpackedGiB << 30)) {}

Bytes Copies::make(std::size_t size, const std::function<void(char*)>& fill) {
  if (size > allowance_) refuse("the data unpack to more than the limit of {} GiB", kMaxUnpackedGiB);
  allowance_ -= size;
  const std::shared_ptr<char[]> copy(new char[size]);
  fill(copy.get());
  return {{copy.get(), size}, copy};
}

std::int64_t checked_count(const Shape& shape) {
  if (shape.size() > kMaxRank) refuse("the shape has {} axes, and the limit is {}", shape.size(), kMaxRank);
  std::int64_t span = 1;  // Empty axes count as 1 here, so that strides cannot overflow either.
  for (const std::int64_t axis : shape) {
    if (axis < 0) refuse("the shape {} has a negative axis", to_string(shape));
    if (axis > kMaxElements / span) {
      refuse("the shape {} is past the limit of {} elements", to_string(shape), kMaxElements);
    }
    span *= std::max<std::int64_t>(axis, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : span;
}

std::optional<Shape> fit_shape(Shape shape, std::int64_t count) {
  if (std::ranges::count(shape, -1) > 1) refuse("only one axis of the shape {} may be -1", to_string(shape));
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = count / std::max<std::int64_t>(checked_count(shape), 1);
  }
  return checked_count(shape) == count ? std::optional(shape) : std::nullopt;
}

Bytes native_elements(const Bytes& elements, DType dtype, std::endian order, Copies& copies) {
  const std::size_t width = bytes_of(dtype, 1);
  const std::size_t size = elements.view.size();
  const bool aligned = reinterpret_cast<std::uintptr_t>(elements.view.data()) % width == 0;
  if (width == 1 || (aligned && order == std::endian::little)) return elements;
  return copies.make(size, [&](char* copy) {
    elements.view.copy(copy, size);
    if (order == std::endian::little) return;
    (width == 2 ? swap_each<2> : width == 4 ? swap_each<4> : swap_each<8>)(copy, size);
  });
}

Tensor dense_tensor(const Bytes& elements, DType dtype, const Shape& shape) {
  const std::size_t needed = bytes_of(dtype, checked_count(shape));
  const std::size_t present = elements.view.size();
  if (present != needed) {
    refuse("{} {} needs {} bytes but {} are there, so the file is {}", name(dtype), to_string(shape), needed, present,
           present < needed ? "truncated" : "damaged or has more appended to it");
  }
  return Tensor::over(dtype, shape, elements.view.data(), elements.owner);
}

}  // namespace tileprobe::formats
