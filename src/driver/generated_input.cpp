#include "driver/generated_input.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/parallel.h"
#include "numeric/cast.h"
#include "tensor/layout.h"

namespace tileprobe::driver {
namespace {

/// SplitMix64, which gives any element of its stream at once.
float unit_at(std::uint64_t index) {
  std::uint64_t z = index * 0x9E37'79B9'7F4A'7C15;
  z = (z ^ z >> 30) * 0xBF58'476D'1CE4'E5B9;
  z = (z ^ z >> 27) * 0x94D0'49BB'1331'11EB;
  return static_cast<float>(static_cast<std::int32_t>(z >> 40)) * 0x1p-24F;
}

}  // namespace

Tensor generated_input(DType dtype, const Shape& shape, const InputRange& range, std::uint64_t stream) {
  constexpr std::int64_t kChunk = 1 << 12;
  const std::int64_t count = count_of(shape);
  if (count > kMostGeneratedElements) refuse("an input of {} is too large to generate", to_string(shape));
  const bool has_fraction = is_float(dtype);
  float lowest = dtype == DType::f8e8m0 ? std::abs(range.lowest) / 4 : range.lowest, highest = range.highest;
  if (!has_fraction) {
    const int room = 2 * bits(dtype);
    highest = static_cast<float>(dtype == DType::boolean ? 2 : std::clamp<std::int64_t>(range.integers, 1, room));
    lowest = range.avoids_zero && highest > 2 ? 1 : 0;
  }
  Tensor tensor = allocate(dtype, shape);
  parallel_for((count + kChunk - 1) / kChunk, [&](std::int64_t chunk) {
    float numbers[kChunk];
    const std::int64_t first = chunk * kChunk, length = std::min(kChunk, count - first);
    for (std::int64_t i = 0; i < length; ++i) {
      const float step = unit_at((stream << 40) + first + i) * (highest - lowest);
      numbers[i] = lowest + (has_fraction ? step : std::floor(step));
    }
    cast(dtype, mutable_data(tensor) + bytes_of(dtype, first), DType::f32, numbers, length, {});
  });
  return tensor;
}

}  // namespace tileprobe::driver
