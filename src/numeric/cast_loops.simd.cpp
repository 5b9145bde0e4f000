#include "numeric/cast_loops.h"
#include "numeric/lane_types.h"

namespace tileprobe {
namespace {

using namespace simd;

template <typename T>
constexpr bool kIeee = T::kFacts.encoding == Encoding::ieee;

template <typename T>
constexpr bool kShortInteger = !T::kFloat && T::kId != DType::boolean && (T::kFacts.bits == 8 || T::kFacts.bits == 16);

template <typename T>
constexpr std::size_t kSize = sizeof(typename T::Stored);

/// Reads a vector of `From` as `V`, which is exact for all but 64-bit integers.
template <typename From, Real V>
TILEPROBE_INLINE V load_as(const std::byte* src) {
  const auto stored = read<Like<typename From::Stored, V>>(src);
  if constexpr (kNarrowFloat<From>) {
    return unpack<From>(stored);
  } else if constexpr (From::kId == DType::boolean) {
    return widen(stored) == 0 ? V{} : splat<V>(1);
  } else if constexpr (kShortInteger<From>) {
    return convert<Lane<V>>(widen(stored));
  } else {
    return convert<Lane<V>>(stored);
  }
}

template <typename To, Real V>
TILEPROBE_INLINE void store_rounded(std::byte* dst, V x, Round round) {
  if constexpr (!To::kFloat) {
    write(dst, shorten<typename To::Stored>(to_integer<To>(x, round)));
  } else if constexpr (kSize<To> == sizeof(Lane<V>)) {
    write(dst, with_one_nan(x));
  } else if (round != Round::nearest_even) {
    write(dst, shorten<typename To::Code>(to_codes<To>(x, round)));
  } else if constexpr (Single<V>) {
    store<To>(dst, x);
  } else {
    write(dst, with_one_nan(convert<float>(x)));
  }
}

template <typename To, typename From>
void cast_through_reals(std::byte* dst, const std::byte* src, std::size_t count, CastMode mode) {
  constexpr bool kFloatWillDo = kSize<To> <= 4 && (From::kId == DType::f32 || kSize<From> <= 2);
  using V = std::conditional_t<kFloatWillDo, Floats, Doubles>;
  const bool saturates = To::kFloat && mode.overflow == Overflow::saturate;
  if (mode.round == Round::nearest_even && !saturates) {  // The usual case gets a loop with no branch in it.
    for (std::size_t i = 0; i < count; i += kLanes<V>) {
      store_rounded<To>(dst + i * kSize<To>, load_as<From, V>(src + i * kSize<From>), Round::nearest_even);
    }
    return;
  }
  const auto limit = static_cast<Lane<V>>(saturates ? largest(To::kId) : 0);
  for (std::size_t i = 0; i < count; i += kLanes<V>) {
    V x = load_as<From, V>(src + i * kSize<From>);
    if (saturates) x = is_nan(x) ? V{} : clamp(x, -limit, limit);
    store_rounded<To>(dst + i * kSize<To>, x, mode.round);
  }
}

template <typename To, typename From>
void cast_integers(std::byte* dst, const std::byte* src, std::size_t count, CastMode mode) {
  using V = Vector<typename From::Stored, kBytes / (kSize<To> > kSize<From> ? kSize<To> : kSize<From>)>;
  for (std::size_t i = 0; i < count; i += kLanes<V>) {
    V x = read<V>(src + i * kSize<From>);
    if constexpr (kSize<To> < kSize<From>) {
      if (mode.overflow != Overflow::wrap) x = clamp(x, kLowest<To>, kHighest<To>);
    }
    write(dst + i * kSize<To>, shorten<typename To::Stored>(x));
  }
}

/// Most types have loops only to and from fp32; `cast` joins two of them.
template <typename To, typename From>
constexpr CastLoop cast_loop() {
  constexpr bool kWritable = kIeee<To> || kShortInteger<To> || To::kId == DType::i32;
  constexpr bool kReadable =
      kIeee<From> || kShortInteger<From> || From::kId == DType::i32 || From::kId == DType::boolean;
  if constexpr ((kWritable && From::kId == DType::f32) || (To::kId == DType::f32 && kReadable) ||
                (To::kId == DType::f64 && kSize<From> >= 4) || (To::kId == DType::i32 && From::kId == DType::f64)) {
    return cast_through_reals<To, From>;
  } else if constexpr ((kShortInteger<To> && From::kId == DType::i32) ||
                       (To::kId == DType::i32 && From::kId == DType::i64) ||
                       (To::kId == DType::i64 && (kShortInteger<From> || From::kId == DType::i32))) {
    return cast_integers<To, From>;
  } else {
    return nullptr;
  }
}

template <typename T>
void round_each(std::byte* dst, const std::byte* src, std::size_t count, CastMode mode) {
  for (std::size_t at = 0; at < count * kSize<T>; at += sizeof(Packed<T>)) {
    store<T>(dst + at, to_whole(load<T>(src + at), mode.round));
  }
}

/// Adding what the largest finite code lacks of the sign bit carries into that bit for infinities and NaNs alone.
template <typename T>
bool is_all_finite(const std::byte* data, std::size_t count) {
  using Code = typename T::Code;
  constexpr Code kSizeMask = static_cast<Code>(-1) >> 1;
  constexpr Code kHeadroom = kSizeMask - T::kFacts.largest_code;
  const std::size_t bytes = count * sizeof(Code);
  Vector<Code> carries{};
  std::size_t at = 0;
#pragma GCC unroll 4
  for (; at + kBytes <= bytes; at += kBytes) carries |= (read<Vector<Code>>(data + at) & kSizeMask) + kHeadroom;
  if (at < bytes) {
    Vector<Code> rest{};
    __builtin_memcpy(&rest, data + at, bytes - at);
    carries |= (rest & kSizeMask) + kHeadroom;
  }
  return !any(carries & static_cast<Code>(~kSizeMask));
}

template <typename T>
constexpr TypeLoops loops_of(T) {
  TypeLoops loops{.cast_from = for_every_type([](auto from) { return cast_loop<T, decltype(from)>(); })};
  if constexpr (kIeee<T>) loops.all_finite = is_all_finite<T>;
  if constexpr (kIeee<T> && kSize<T> > 1) loops.round_to_whole = round_each<T>;
  return loops;
}

constexpr auto kLoops = for_every_type([](auto type) { return loops_of(type); });

}  // namespace

template <SimdLevel>
const std::array<TypeLoops, kTypeCount>& type_loops() {
  return kLoops;
}

template const std::array<TypeLoops, kTypeCount>& type_loops<simd::kLevel>();

}  // namespace tileprobe
