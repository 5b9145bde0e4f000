#include "numeric/cast.h"

#include "numeric/exact.h"

namespace tileprobe {

void cast(DType to, void* dst, DType from, const void* src, std::size_t count, CastMode mode) {
  const bool copies = to == from && mode.overflow != Overflow::saturate;
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t code = read_code(from, src, i);
    write_code(to, dst, i, copies ? code : encode(to, decode(from, code), mode));
  }
}

void round_to_whole(DType dtype, void* dst, const void* src, std::size_t count, Round round) {
  for (std::size_t i = 0; i < count; ++i) {
    write_code(dtype, dst, i, encode(dtype, round_to_multiple(decode(dtype, read_code(dtype, src, i)), 0, round)));
  }
}

double load(DType dtype, const void* data, std::size_t index) {
  return to_double(decode(dtype, read_code(dtype, data, index)));
}

void store(DType dtype, void* data, std::size_t index, double value, CastMode mode) {
  write_code(dtype, data, index, encode(dtype, from_double(value), mode));
}

bool all_finite(DType dtype, const void* data, std::size_t count) {
  if (!is_float(dtype)) return true;
  for (std::size_t i = 0; i < count; ++i) {
    if (decode(dtype, read_code(dtype, data, i)).kind != Exact::Kind::finite) return false;
  }
  return true;
}

}  // namespace tileprobe
