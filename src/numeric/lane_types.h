#pragma once

// Moves elements between memory and vectors. `T` is a `Type`; floats narrower than fp32 are held as floats.

#include <array>

#include "numeric/lane_rounding.h"

namespace tileprobe::simd {
inline namespace TILEPROBE_LEVEL {

template <typename T>
inline constexpr bool kNarrowFloat = (T::kFloat && T::kFacts.bits < 32);

/// The vector in which elements of `T` are computed.
template <typename T>
using Values = std::conditional_t<kNarrowFloat<T>, Floats, Vector<typename T::Stored>>;

/// The same elements as they lie in memory.
template <typename T>
using Packed = Like<typename T::Stored, Values<T>>;

/// 8-bit and 16-bit integers as int32. GCC 12 makes poor code of this by itself.
template <IsVector V>
TILEPROBE_INLINE Ints widen(V x) {
  [[maybe_unused]] constexpr bool kSigned = std::is_signed_v<Lane<V>>;
#if defined(__AVX512F__)
  if constexpr (sizeof(V) == 32) {
    const auto raw = reinterpret<__m256i>(x);
    return reinterpret<Ints>(kSigned ? _mm512_maskz_cvtepi16_epi32(-1, raw) : _mm512_maskz_cvtepu16_epi32(-1, raw));
  } else if constexpr (sizeof(V) == 16 && kBytes == 64) {
    const auto raw = reinterpret<__m128i>(x);
    return reinterpret<Ints>(kSigned ? _mm512_maskz_cvtepi8_epi32(-1, raw) : _mm512_maskz_cvtepu8_epi32(-1, raw));
  }
#endif
#if defined(__AVX2__)
  if constexpr (sizeof(V) == 16 && kBytes == 32) {
    const auto raw = reinterpret<__m128i>(x);
    return reinterpret<Ints>(kSigned ? _mm256_cvtepi16_epi32(raw) : _mm256_cvtepu16_epi32(raw));
  } else if constexpr (sizeof(V) == 8 && kBytes == 32) {
    const __m128i raw = _mm_cvtsi64_si128(reinterpret<std::int64_t>(x));
    return reinterpret<Ints>(kSigned ? _mm256_cvtepi8_epi32(raw) : _mm256_cvtepu8_epi32(raw));
  }
#endif
  return convert<std::int32_t>(x);
}

/// Keeps the low bits of each lane. Halving their width step by step is what compilers do well.
template <typename Integer, IsVector V>
TILEPROBE_INLINE Like<Integer, V> shorten(V x) {
  if constexpr (sizeof(Lane<V>) <= 2 * sizeof(Integer) || kLevel == SimdLevel::avx512) {
    return convert<Integer>(x);
  } else {
    return shorten<Integer>(convert<std::conditional_t<sizeof(Lane<V>) == 8, std::int32_t, std::int16_t>>(x));
  }
}

template <typename T>
TILEPROBE_INLINE Floats from_halves(Packed<T> x) {
#if defined(__aarch64__)
  return vcvt_f32_f16(reinterpret<float16x4_t>(x));
#else
#if defined(__AVX512F__)
  if constexpr (kLevel == SimdLevel::avx512) return _mm512_maskz_cvtph_ps(-1, reinterpret<__m256i>(x));
#endif
#if defined(__AVX2__) && defined(__F16C__)
  if constexpr (kLevel == SimdLevel::avx2) return _mm256_cvtph_ps(reinterpret<__m128i>(x));
#endif
  return from_codes<T>(widen(x));
#endif
}

template <typename T>
TILEPROBE_INLINE Packed<T> to_halves(Values<T> x) {
#if defined(__aarch64__)
  return reinterpret<Packed<T>>(vcvt_f16_f32(with_one_nan(x)));
#else
#if defined(__AVX512F__)
  if constexpr (kLevel == SimdLevel::avx512)
    return reinterpret<Packed<T>>(_mm512_maskz_cvtps_ph(-1, with_one_nan(x), 0));
#endif
#if defined(__AVX2__) && defined(__F16C__)
  if constexpr (kLevel == SimdLevel::avx2) return reinterpret<Packed<T>>(_mm256_cvtps_ph(with_one_nan(x), 0));
#endif
  return shorten<std::uint16_t>(to_codes<T>(x, Round::nearest_even));
#endif
}

/// Exact. NaNs keep whatever sign and payload the CPU gives them.
template <typename T>
TILEPROBE_INLINE Values<T> unpack(Packed<T> x) {
  if constexpr (!kNarrowFloat<T>) {
    return x;
  } else if constexpr (T::kId == DType::f16) {
    return from_halves<T>(x);
  } else if constexpr (T::kId == DType::bf16) {
    return reinterpret<Floats>(widen(x) << 16);
  } else {
    return from_codes<T>(widen(x));
  }
}

/// Rounds to nearest even, and gives the one NaN.
template <typename T>
TILEPROBE_INLINE Packed<T> pack(Values<T> x) {
  if constexpr (!T::kFloat) {
    return x;
  } else if constexpr (!kNarrowFloat<T>) {
    return with_one_nan(x);
  } else if constexpr (T::kId == DType::f16) {
    return to_halves<T>(x);
  } else if constexpr (T::kId == DType::bf16) {
    return shorten<std::uint16_t>(shift_rounding(bits_of(with_one_nan(x)), 16, Words{}, Round::nearest_even));
  } else {
    return shorten<typename T::Stored>(to_codes<T>(x, Round::nearest_even));
  }
}

template <typename T>
TILEPROBE_INLINE Values<T> load(const void* from) {
  return unpack<T>(read<Packed<T>>(from));
}

template <typename T>
TILEPROBE_INLINE void store(void* to, Values<T> x) {
  write(to, pack<T>(x));
}

/// The array of `make(Type<dtype>{})` for every type.
template <typename Make>
constexpr auto for_every_type(Make make) {
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::array{make(Type<static_cast<DType>(kIndex)>{})...};
  }(std::make_index_sequence<kTypeCount>{});
}

}  // namespace TILEPROBE_LEVEL
}  // namespace tileprobe::simd
