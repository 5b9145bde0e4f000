#include "numeric/cast.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "numeric/cast_loops.h"
#include "numeric/exact.h"

namespace tileprobe {
namespace {

const TypeLoops& loops_of(DType dtype) {
  static constexpr TypeLoops kNone{};
  if (simd_level() == SimdLevel::plain) return kNone;
  return at_simd_level([](auto level) -> auto& { return type_loops<level>(); })[static_cast<int>(dtype)];
}

/// A loop, and the sizes of the elements that it writes and reads.
class Pass {
 public:
  Pass(CastLoop loop, DType to, DType from, CastMode mode)
      : loop_(loop), to_size_(facts(to).bits / 8), from_size_(facts(from).bits / 8), mode_(mode) {}

  explicit operator bool() const { return loop_ != nullptr; }

  void operator()(void* dst, const void* src, std::size_t count) const {
    auto* out = static_cast<std::byte*>(dst);
    const auto* in = static_cast<const std::byte*>(src);
    const std::size_t rest = count % kCastBlock, whole = count - rest;
    if (whole > 0) loop_(out, in, whole, mode_);
    if (rest == 0) return;
    std::byte padded_in[kCastBlock * sizeof(double)] = {}, padded_out[sizeof padded_in];
    std::memcpy(padded_in, in + whole * from_size_, rest * from_size_);
    loop_(padded_out, padded_in, kCastBlock, mode_);
    std::memcpy(out + whole * to_size_, padded_out, rest * to_size_);
  }

 private:
  CastLoop loop_;
  std::size_t to_size_, from_size_;
  CastMode mode_;
};

/// The loops neither wrap floats into integers nor round 64-bit integers in any way but the CPU's own.
Pass direct_pass(DType to, DType from, CastMode mode) {
  const bool wraps = mode.overflow == Overflow::wrap && is_float(facts(from)) && !is_float(facts(to));
  const bool directed = mode.round != Round::nearest_even && (from == DType::i64 || from == DType::u64);
  return {wraps || directed ? nullptr : loops_of(to).cast_from[static_cast<int>(from)], to, from, mode};
}

/// A stop at fp32 changes nothing if fp32 holds the source, or if it rounds to odd and has two bits to spare.
bool cast_through_fp32(DType to, void* dst, DType from, const void* src, std::size_t count, CastMode mode) {
  const bool exact = facts(from).bits <= 16;
  const Pass first = direct_pass(DType::f32, from, {.round = exact ? Round::nearest_even : Round::odd});
  const Pass second = direct_pass(to, DType::f32, mode);
  if (!first || !second || (!exact && facts(to).bits > 16)) return false;
  constexpr std::size_t kBatch = 512;
  alignas(64) float batch[kBatch];
  for (std::size_t done = 0; done < count; done += kBatch) {
    const std::size_t step = std::min(kBatch, count - done);
    first(batch, static_cast<const std::byte*>(src) + bytes_of(from, done), step);
    second(static_cast<std::byte*>(dst) + bytes_of(to, done), batch, step);
  }
  return true;
}

void copy_elements(DType dtype, void* dst, const void* src, std::size_t count) {
  std::memmove(dst, src, count * facts(dtype).bits / 8);
  if (dtype == DType::i4 && count % 2 == 1) write_code(dtype, dst, count - 1, read_code(dtype, src, count - 1));
}

}  // namespace

void cast(DType to, void* dst, DType from, const void* src, std::size_t count, CastMode mode) {
  if (count == 0) return;
  if (to == from && (mode.overflow != Overflow::saturate || !is_float(to))) return copy_elements(to, dst, src, count);
  if (const Pass pass = direct_pass(to, from, mode)) return pass(dst, src, count);
  if (cast_through_fp32(to, dst, from, src, count, mode)) return;
  for (std::size_t i = 0; i < count; ++i)
    write_code(to, dst, i, encode(to, decode(from, read_code(from, src, i)), mode));
}

void round_to_whole(DType dtype, void* dst, const void* src, std::size_t count, Round round) {
  if (const Pass pass{loops_of(dtype).round_to_whole, dtype, dtype, {round}}) return pass(dst, src, count);
  for (std::size_t i = 0; i < count; ++i) {
    write_code(dtype, dst, i, encode(dtype, round_to_multiple(decode(dtype, read_code(dtype, src, i)), 0, round)));
  }
}

double load(DType dtype, const void* data, std::size_t index) {
  const std::uint64_t code = read_code(dtype, data, index);
  if (dtype == DType::f64) return std::bit_cast<double>(code);
  if (dtype == DType::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(code));
  return to_double(decode(dtype, code));
}

void store(DType dtype, void* data, std::size_t index, double value, CastMode mode) {
  write_code(dtype, data, index, encode(dtype, from_double(value), mode));
}

bool all_finite(DType dtype, const void* data, std::size_t count) {
  if (!is_float(dtype)) return true;
  if (const FiniteLoop loop = loops_of(dtype).all_finite) return loop(static_cast<const std::byte*>(data), count);
  for (std::size_t i = 0; i < count; ++i) {
    if (decode(dtype, read_code(dtype, data, i)).kind != Exact::Kind::finite) return false;
  }
  return true;
}

}  // namespace tileprobe
