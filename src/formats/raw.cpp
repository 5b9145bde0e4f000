#include "formats/raw.h"

#include <algorithm>

#include "base/error.h"
#include "formats/elements.h"
#include "tensor/layout.h"

namespace tileprobe::formats {
namespace {

[[noreturn]] void refuse_misfit(std::size_t size, DType dtype, std::int64_t count, const Shape& shape) {
  const std::string holds = fmt::format("its {} bytes are {} {} elements", size, count, name(dtype));
  if (std::ranges::count(shape, -1) > 0) refuse("{}, which do not divide into the shape {}", holds, to_string(shape));
  const std::int64_t needed = checked_count(shape);
  refuse("{}, but the shape {} needs {} ({} bytes)", holds, to_string(shape), needed, bytes_of(dtype, needed));
}

}  // namespace

Tensor read_raw(const Bytes& file, const RawLayout& layout) {
  if (!layout.dtype) refuse("it is bare elements of no known type, so give --dtype (and --shape, if it has one)");
  const DType dtype = *layout.dtype;
  const std::size_t size = file.view.size();
  if (size % bytes_of(dtype, 1) != 0) {
    refuse("its {} bytes are not a whole number of {}-byte {} elements, so it is truncated or of another type", size,
           bytes_of(dtype, 1), name(dtype));
  }
  const auto count = static_cast<std::int64_t>(size * 8 / bits(dtype));
  const Shape wanted = layout.shape.value_or(Shape{-1});
  std::optional<Shape> shape = fit_shape(wanted, count);
  if (!shape && dtype == DType::i4) shape = fit_shape(wanted, count - 1);  // The last byte may be half used.
  if (!shape) refuse_misfit(size, dtype, count, wanted);
  return dense_tensor(file, dtype, *shape);
}

void write_raw(NewFile& file, const Tensor& tensor, DType dtype) {
  const std::int64_t count = tensor.count();
  if (dtype == tensor.dtype && tensor.contiguous()) {
    file.write({data_as<char>(tensor), bytes_of(dtype, count)});
    return;
  }
  const Tensor chunk = allocate(dtype, {std::min<std::int64_t>(count, 1 << 16)});
  for (std::int64_t first = 0; first < count; first += chunk.shape[0]) {
    const std::int64_t length = std::min(chunk.shape[0], count - first);
    tensor.read(first, length, dtype, mutable_data(chunk));
    file.write({data_as<char>(chunk), bytes_of(dtype, length)});
  }
}

}  // namespace tileprobe::formats
