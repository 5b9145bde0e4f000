#include "dumps/elements.h"

#include <cmath>
#include <limits>

#include "base/error.h"
#include "formats/elements.h"
#include "tensor/layout.h"

namespace tileprobe::dumps {

Bytes map_range(const std::string& path, Range place) {
  Bytes file = map_file(path);
  if (place.end > std::ssize(file.view)) refuse("{}", Skipped{path, "it has shrunk since it was listed"}.sentence());
  file.view = file.view.substr(place.begin, place.size());
  return file;
}

void place_elements(Entry& entry, const std::string& path, Range place) {
  const std::int64_t count = formats::checked_count(entry.shape);
  entry.place = place;
  if (!entry.dtype) return;
  const Shape shape = entry.dumped ? Shape{*entry.dumped} : entry.shape;
  const auto needed = static_cast<std::int64_t>(bytes_of(*entry.dtype, entry.dumped.value_or(count)));
  if (needed > place.size()) {
    refuse("its {} is {} {}, which needs {} bytes, but has {}", entry.slot(), name(*entry.dtype), to_string(shape),
           needed, place.size());
  }
  entry.place = place = {place.begin, place.begin + needed};
  entry.load = [path, place, shape, dtype = *entry.dtype] {
    const Bytes elements = map_range(path, place);
    if (place.begin % bytes_of(dtype, 1) == 0) return formats::dense_tensor(elements, dtype, shape);
    Tensor aligned = allocate(dtype, shape);
    std::ranges::copy(elements.view, mutable_data<char>(aligned));
    return aligned;
  };
}

Measured measure(const Tensor& tensor) {
  constexpr std::int64_t kChunk = 2048;
  double values[kChunk];
  double max = -std::numeric_limits<double>::infinity(), min = -max, sum = 0, squares = 0;
  Measured measured;
  const std::int64_t count = tensor.count();
  for (std::int64_t first = 0; first < count; first += kChunk) {
    const std::int64_t length = std::min(kChunk, count - first);
    tensor.read(first, length, DType::f64, values);
    for (const double value : std::span(values, length)) {
      if (!std::isfinite(value)) {
        ++(std::isnan(value) ? measured.nans : measured.infinities);
        continue;
      }
      max = std::max(max, value);
      min = std::min(min, value);
      sum += value;
      squares += value * value;
      measured.zeros += value == 0 ? 1 : 0;
    }
  }
  if (const std::int64_t finite = count - measured.nans - measured.infinities; finite > 0)
    measured.finite = {.max = max, .min = min, .mean = sum / static_cast<double>(finite), .norm = std::sqrt(squares)};
  return measured;
}

}  // namespace tileprobe::dumps
