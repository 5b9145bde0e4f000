#include "tensor/layout.h"

#include <cstring>
#include <numeric>

#include "base/error.h"
#include "numeric/cast.h"
#include "numeric/exact.h"
#include "tensor/storage.h"

namespace tileprobe {
namespace {

template <typename Code>
void copy_rows(const Rows& rows, std::byte* to, const std::byte* from) {
  const std::int64_t length = rows.length(), to_step = rows.step(0), from_step = rows.step(1);
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    const Rows::Offsets offsets = rows.offsets(row);
    Code* out = reinterpret_cast<Code*>(to) + offsets[0];
    const Code* in = reinterpret_cast<const Code*>(from) + offsets[1];
    if (to_step == 1 && from_step == 1) {
      std::memcpy(out, in, length * sizeof(Code));
    } else if (to_step == 1 && from_step == 0) {
      // Doubling what is there is as fast as the C library, at any width.
      out[0] = *in;
      for (std::int64_t done = 1; done < length; done *= 2)
        std::memcpy(out + done, out, std::min(done, length - done) * sizeof(Code));
    } else {
      for (std::int64_t i = 0; i < length; ++i) out[i * to_step] = in[i * from_step];
    }
  }
}

void copy_nibbles(const Rows& rows, std::byte* to, const std::byte* from) {
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    const Rows::Offsets offsets = rows.offsets(row);
    for (std::int64_t i = 0; i < rows.length(); ++i) {
      write_code(DType::i4, to, offsets[0] + i * rows.step(0),
                 read_code(DType::i4, from, offsets[1] + i * rows.step(1)));
    }
  }
}

}  // namespace

std::int64_t count_of(const Shape& shape) {
  constexpr std::int64_t kMost = INT64_MAX / 64;  // So that a size in bits fits too.
  std::int64_t nonzero = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) refuse("the shape {} has a negative extent", to_string(shape));
    if (__builtin_mul_overflow(nonzero, std::max<std::int64_t>(extent, 1), &nonzero) || nonzero > kMost) {
      refuse("the shape {} has too many elements: the limit is below 2^57", to_string(shape));
    }
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : nonzero;
}

Tensor allocate(DType dtype, Shape shape) {
  std::shared_ptr<const void> storage = allocate_storage(bytes_of(dtype, count_of(shape)));
  const void* data = storage.get();
  return Tensor::over(dtype, std::move(shape), data, std::move(storage));
}

Tensor repeated_code(DType dtype, Shape shape, std::uint64_t code) {
  const auto element = std::make_shared<std::uint64_t>();
  write_code(dtype, element.get(), 0, code);
  Shape strides(shape.size());
  return {dtype, std::move(shape), std::move(strides), reinterpret_cast<const std::byte*>(element.get()), element};
}

Tensor repeated(DType dtype, Shape shape, double value) {
  return repeated_code(dtype, std::move(shape), encode(dtype, from_double(value)));
}

Tensor slice(const Tensor& tensor, const Box& box) {
  Tensor part = crop(tensor, box.extents);
  if (std::ranges::count(box.extents, 0) > 0) return part;
  const std::int64_t first_bit =
      std::inner_product(box.offsets.begin(), box.offsets.end(), tensor.strides.begin(), std::int64_t{0}) *
      bits(tensor.dtype);
  if (first_bit % 8 != 0) refuse("a part of a tensor of {} must start on a whole byte", name(tensor.dtype));
  part.data += first_bit / 8;
  return part;
}

Tensor crop(const Tensor& tensor, const Shape& extents) {
  return {tensor.dtype, extents, tensor.strides, tensor.data, tensor.owner};
}

Tensor permuted(const Tensor& tensor, const Shape& axes) {
  Tensor result = tensor;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    result.shape[i] = tensor.shape[axes[i]];
    result.strides[i] = tensor.strides[axes[i]];
  }
  return result;
}

Tensor with_axis_last(const Tensor& tensor, std::size_t axis) {
  Tensor result = tensor;
  for (Shape* sizes : {&result.shape, &result.strides}) {
    const auto moved = sizes->begin() + static_cast<std::ptrdiff_t>(axis);
    std::rotate(moved, moved + 1, sizes->end());
  }
  return result;
}

Tensor broadcast_to(const Tensor& tensor, const Shape& shape) {
  Tensor result{tensor.dtype, shape, Shape(shape.size()), tensor.data, tensor.owner};
  const std::size_t added = shape.size() - tensor.shape.size();
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    if (tensor.shape[axis] != 1) result.strides[added + axis] = tensor.strides[axis];
  }
  return result;
}

Tensor packed(const Tensor& tensor) {
  if (tensor.contiguous()) return Tensor::over(tensor.dtype, tensor.shape, tensor.data, tensor.owner);
  Tensor copy = allocate(tensor.dtype, tensor.shape);
  copy_into(copy, tensor);
  return copy;
}

Tensor reshaped(const Tensor& tensor, Shape shape) {
  Tensor source = packed(tensor);
  return Tensor::over(source.dtype, std::move(shape), source.data, std::move(source.owner));
}

void copy_into(const Tensor& to, const Tensor& from) {
  const Rows rows(std::array{to, from});
  const int width = bits(to.dtype);
  const auto copy = width == 4    ? copy_nibbles
                    : width == 8  ? copy_rows<std::uint8_t>
                    : width == 16 ? copy_rows<std::uint16_t>
                    : width == 32 ? copy_rows<std::uint32_t>
                                  : copy_rows<std::uint64_t>;
  copy(rows, mutable_data(to), from.data);
}

Rows::Rows(std::span<const Tensor> tensors) {
  const Shape& shape = tensors.front().shape;
  invariant(tensors.size() <= kMaxTensors && shape.size() <= kMaxRank, "rows are taken of few and flat tensors");
  steps_.fill(1);
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    Offsets strides{};
    bool continues_row = rank_ == 0;
    for (std::size_t n = 0; n < tensors.size(); ++n) {
      strides[n] = tensors[n].strides[axis];
      if (length_ == 1 && rank_ == 0) steps_[n] = strides[n];
      continues_row &= strides[n] == steps_[n] * length_;
    }
    if (continues_row) {
      length_ *= shape[axis];
    } else {
      count_ *= shape[axis];
      extents_[rank_] = shape[axis];
      strides_[rank_++] = strides;
    }
  }
  if (length_ == 0) count_ = 0;
}

Rows::Offsets Rows::offsets(std::int64_t row) const {
  Offsets offsets{};
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    const bool is_outermost = axis + 1 == rank_;
    const std::int64_t index = is_outermost ? row : row % extents_[axis];
    if (!is_outermost) row /= extents_[axis];
    for (std::size_t n = 0; n < kMaxTensors; ++n) offsets[n] += index * strides_[axis][n];
  }
  return offsets;
}

}  // namespace tileprobe
