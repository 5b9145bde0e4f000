#include "tensor/tensor.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "numeric/cast.h"
#include "numeric/dtype_table.h"
#include "numeric/exact.h"
#include "tensor/layout.h"

namespace tileprobe {
namespace {

/// The last axes, as far as they step through memory evenly.
struct Run {
  std::int64_t length = 1;
  std::int64_t stride = 1;
};

Run innermost_run(const Tensor& tensor) {
  Run run;
  for (std::size_t axis = tensor.shape.size(); axis-- > 0;) {
    if (tensor.shape[axis] == 1) continue;
    if (run.length == 1) run.stride = tensor.strides[axis];
    if (tensor.strides[axis] != run.stride * run.length) break;
    run.length *= tensor.shape[axis];
  }
  return run;
}

/// `offset` may be negative, and for int4 may name the high half of a byte.
std::uint64_t code_at(const Tensor& tensor, std::int64_t offset) {
  if (tensor.dtype == DType::i4) return read_code(DType::i4, tensor.data + (offset >> 1), offset & 1);
  return read_code(tensor.dtype, tensor.data + offset * (bits(tensor.dtype) / 8), 0);
}

template <typename Code>
void copy_run(std::byte* dst, const std::byte* src, std::int64_t stride, std::int64_t length) {
  constexpr std::int64_t kSize = sizeof(Code);
  if (stride == 1) {
    std::memcpy(dst, src, length * kSize);
    return;
  }
  for (std::int64_t i = 0; i < length; ++i) std::memcpy(dst + i * kSize, src + i * stride * kSize, kSize);
}

/// Copies elements in row-major order, without converting them.
void gather(const Tensor& tensor, std::int64_t first, std::int64_t length, std::byte* out) {
  if (tensor.dtype == DType::i4) {
    for (std::int64_t i = 0; i < length; ++i)
      write_code(DType::i4, out, i, code_at(tensor, tensor.offset_of(first + i)));
    return;
  }
  const auto copy = visit_type(tensor.dtype, [](auto type) { return &copy_run<typename decltype(type)::Code>; });
  const std::int64_t size = bits(tensor.dtype) / 8;
  const Run run = innermost_run(tensor);
  std::int64_t left_in_run = run.length - first % run.length;
  for (std::int64_t done = 0; done < length; left_in_run = run.length) {
    const std::int64_t step = std::min(left_in_run, length - done);
    copy(out + done * size, tensor.data + tensor.offset_of(first + done) * size, run.stride, step);
    done += step;
  }
}

}  // namespace

Tensor Tensor::over(DType dtype, Shape shape, const void* data, std::shared_ptr<const void> owner) {
  count_of(shape);
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return {dtype, std::move(shape), std::move(strides), static_cast<const std::byte*>(data), std::move(owner)};
}

std::int64_t Tensor::count() const { return count_of(shape); }

bool Tensor::contiguous() const {
  const Run run = innermost_run(*this);
  return count() == 0 || (run.length == count() && run.stride == 1);
}

std::int64_t Tensor::offset_of(std::int64_t flat) const {
  std::int64_t offset = 0;
  for (std::size_t axis = shape.size(); axis-- > 0 && flat != 0; flat /= shape[axis]) {
    offset += flat % shape[axis] * strides[axis];
  }
  return offset;
}

double Tensor::at(std::int64_t flat) const {
  const std::uint64_t code = code_at(*this, offset_of(flat));
  return load(dtype, &code);
}

void Tensor::read(std::int64_t first, std::int64_t length, DType to, void* out) const {
  invariant(first >= 0 && length >= 0 && length <= count() - first, "a read lies within its tensor");
  if (length == 0) return;
  auto* dst = static_cast<std::byte*>(out);
  if (contiguous() && (dtype != DType::i4 || first % 2 == 0)) {
    return cast(to, dst, dtype, data + bytes_of(dtype, first), length);
  }
  if (to == dtype) return gather(*this, first, length, dst);
  constexpr std::int64_t kBatch = 1024;
  alignas(64) std::byte batch[kBatch * sizeof(double)];
  if (dtype == DType::i4) std::memset(batch, 0, kBatch / 2);
  for (std::int64_t done = 0; done < length; done += kBatch) {
    const std::int64_t step = std::min(kBatch, length - done);
    gather(*this, first + done, step, batch);
    cast(to, dst + bytes_of(to, done), dtype, batch, step);
  }
}

Tensor Tensor::clone() const {
  const auto storage = std::make_shared<std::vector<std::byte>>(bytes_of(dtype, count()));
  read(0, count(), dtype, storage->data());
  return over(dtype, shape, storage->data(), storage);
}

Shape coordinates_of(const Shape& shape, std::int64_t flat) {
  Shape coordinates(shape.size(), 0);
  for (std::size_t axis = shape.size(); axis-- > 0 && flat != 0; flat /= shape[axis]) {
    coordinates[axis] = flat % shape[axis];
  }
  return coordinates;
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const std::int64_t extent : shape) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "[" + text + "]";
}

}  // namespace tileprobe
