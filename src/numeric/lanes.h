#pragma once

// The vocabulary of loop bodies. A `V` is a vector of the compiler's or a plain number, so that a formula written
// with these helpers serves the slow definition and every SIMD level alike.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "numeric/simd_level.h"

#if defined(__x86_64__)
#define TILEPROBE_BASELINE sse2
#if defined(__AVX2__)
#include <immintrin.h>
#else
#include <emmintrin.h>
#endif
#elif defined(__aarch64__)
#define TILEPROBE_BASELINE neon
#include <arm_neon.h>
#else
#error "tileprobe runs on x86-64 and aarch64"
#endif

#ifndef TILEPROBE_LEVEL
#define TILEPROBE_LEVEL TILEPROBE_BASELINE
#endif

#define TILEPROBE_INLINE [[gnu::always_inline]] inline

// Each level has a namespace of its own, so that the linker never takes one level's function for another's.
namespace tileprobe::simd {
inline namespace TILEPROBE_LEVEL {

inline constexpr SimdLevel kLevel = SimdLevel::TILEPROBE_LEVEL;
inline constexpr std::size_t kBytes = kLevel == SimdLevel::avx512 ? 64 : kLevel == SimdLevel::avx2 ? 32 : 16;

template <typename T, std::size_t kCount>
struct VectorOf {
  using type [[gnu::vector_size(sizeof(T) * kCount)]] = T;
};

/// By default, one register. GCC compares wider vectors lane by lane, so split them first.
template <typename T, std::size_t kCount = kBytes / sizeof(T)>
using Vector = typename VectorOf<T, kCount>::type;

using Floats = Vector<float>;
using Doubles = Vector<double>;
using Ints = Vector<std::int32_t>;
using Words = Vector<std::uint32_t>;

template <typename V>
concept IsVector = requires(V v) { v[0]; };

template <typename V>
struct Layout {
  using Lane = V;
  template <typename T>
  using With = T;
};

template <IsVector V>
struct Layout<V> {
  using Lane = std::remove_cvref_t<decltype(std::declval<V>()[0])>;
  template <typename T>
  using With = Vector<T, sizeof(V) / sizeof(Lane)>;
};

template <typename V>
using Lane = typename Layout<V>::Lane;

template <typename V>
inline constexpr std::size_t kLanes = sizeof(V) / sizeof(Lane<V>);

/// As many lanes as `V` has, of type `T`.
template <typename T, typename V>
using Like = typename Layout<V>::template With<T>;

template <typename V>
concept Real = std::is_floating_point_v<Lane<V>>;

template <typename V>
concept Single = std::is_same_v<Lane<V>, float>;

template <Real V>
using BitsOf = Like<std::conditional_t<Single<V>, std::uint32_t, std::uint64_t>, V>;

template <Real V>
inline constexpr Lane<BitsOf<V>> kSignBit = Lane<BitsOf<V>>{1} << (8 * sizeof(Lane<V>) - 1);

template <typename To, typename From>
TILEPROBE_INLINE To reinterpret(From from) {
  return __builtin_bit_cast(To, from);
}

template <Real V>
TILEPROBE_INLINE BitsOf<V> bits_of(V x) {
  return reinterpret<BitsOf<V>>(x);
}

/// Subtracting zero, unlike adding it, keeps the sign of -0.
template <typename V>
TILEPROBE_INLINE V splat(Lane<V> value) {
  return value - V{};
}

/// Converts each lane's value, as `static_cast` does.
template <typename T, typename V>
TILEPROBE_INLINE Like<T, V> convert(V x) {
  if constexpr (!IsVector<V>) {
    return static_cast<T>(x);
#if defined(__AVX512F__)  // GCC 12 would widen each half by itself.
  } else if constexpr (Single<V> && std::is_same_v<T, double> && sizeof(V) == 32) {
    return _mm512_maskz_cvtps_pd(0xFF, x);
#endif
#if defined(__AVX2__)
  } else if constexpr (Single<V> && std::is_same_v<T, double> && sizeof(V) == 16) {
    return _mm256_cvtps_pd(x);
#endif
  } else {
    return __builtin_convertvector(x, Like<T, V>);
  }
}

/// From memory of any alignment.
template <typename V>
TILEPROBE_INLINE V read(const void* from) {
  V x;
  __builtin_memcpy(&x, from, sizeof x);
  return x;
}

template <typename V>
TILEPROBE_INLINE void write(void* to, V x) {
  __builtin_memcpy(to, &x, sizeof x);
}

/// Lanes `kFirst`, `kFirst + kStep` and so on, of `a` followed by `b`.
template <std::size_t kCount, std::size_t kFirst, std::size_t kStep = 1, IsVector V>
TILEPROBE_INLINE Vector<Lane<V>, kCount> pick(V a, V b) {
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return __builtin_shufflevector(a, b, (kFirst + kIndex * kStep)...);
  }(std::make_index_sequence<kCount>{});
}

template <IsVector V>
TILEPROBE_INLINE auto low_half(V x) {
  return pick<kLanes<V> / 2, 0>(x, x);
}

template <IsVector V>
TILEPROBE_INLINE auto high_half(V x) {
  return pick<kLanes<V> / 2, kLanes<V> / 2>(x, x);
}

template <IsVector V>
TILEPROBE_INLINE auto join(V low, V high) {
  return pick<2 * kLanes<V>, 0>(low, high);
}

/// Whether any bit is set.
template <IsVector V>
TILEPROBE_INLINE bool any(V x) {
  if constexpr (sizeof(V) == sizeof(std::uint64_t)) {
    return reinterpret<std::uint64_t>(x) != 0;
  } else {
    const auto words = reinterpret<Vector<std::uint32_t, sizeof(V) / 4>>(x);
    return any(low_half(words) | high_half(words));
  }
}

/// Works out `formula` on floats in double precision, and rounds its result to float.
template <typename Formula, Single V, typename... More>
TILEPROBE_INLINE V in_double(Formula formula, V x, More... more) {
  if constexpr (sizeof(V) == kBytes) {
    return join(in_double(formula, low_half(x), low_half(more)...),
                in_double(formula, high_half(x), high_half(more)...));
  } else {
    return convert<float>(formula(convert<double>(x), convert<double>(more)...));
  }
}

/// `b` if either is a NaN.
template <typename V>
TILEPROBE_INLINE V lesser(V a, V b) {
  return a < b ? a : b;
}

/// `b` if either is a NaN.
template <typename V>
TILEPROBE_INLINE V greater(V a, V b) {
  return a > b ? a : b;
}

/// A NaN stays.
template <typename V>
TILEPROBE_INLINE V clamp(V x, Lane<V> low, Lane<V> high) {
  return lesser(splat<V>(high), greater(splat<V>(low), x));
}

template <Real V>
TILEPROBE_INLINE V magnitude(V x) {
  return reinterpret<V>(bits_of(x) & ~kSignBit<V>);
}

template <Real V>
TILEPROBE_INLINE V with_sign_of(V sign, V positive) {
  return reinterpret<V>(bits_of(positive) | (bits_of(sign) & kSignBit<V>));
}

template <Real V>
TILEPROBE_INLINE auto is_nan(V x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

/// x86 and ARM give NaNs different signs and payloads, so every result passes through here.
template <Real V>
TILEPROBE_INLINE V with_one_nan(V x) {
  return is_nan(x) ? reinterpret<V>(splat<BitsOf<V>>(bits_of(Lane<V>(__builtin_nan(""))))) : x;
}

/// a * b + c, rounded once. Where the CPU has no such instruction the C library's is exact too, only slow.
template <Real V>
TILEPROBE_INLINE V fused(V a, V b, V c) {
  if constexpr (std::is_same_v<V, float>) {
    return __builtin_fmaf(a, b, c);
  } else if constexpr (std::is_same_v<V, double>) {
    return __builtin_fma(a, b, c);
#if defined(__AVX512F__)
  } else if constexpr (sizeof(V) == 64 && Single<V>) {
    return _mm512_fmadd_ps(a, b, c);
  } else if constexpr (sizeof(V) == 64) {
    return _mm512_fmadd_pd(a, b, c);
#endif
#if defined(__AVX2__) && defined(__FMA__)
  } else if constexpr (sizeof(V) == 32 && Single<V>) {
    return _mm256_fmadd_ps(a, b, c);
  } else if constexpr (sizeof(V) == 32) {
    return _mm256_fmadd_pd(a, b, c);
#elif defined(__aarch64__)
  } else if constexpr (sizeof(V) == 16 && Single<V>) {
    return vfmaq_f32(c, a, b);
  } else if constexpr (sizeof(V) == 16) {
    return vfmaq_f64(c, a, b);
#endif
  } else {
    for (std::size_t i = 0; i < kLanes<V>; ++i) c[i] = fused<Lane<V>>(a[i], b[i], c[i]);
    return c;
  }
}

template <Real V>
TILEPROBE_INLINE V square_root(V x) {
  if constexpr (std::is_same_v<V, float>) {
    return __builtin_sqrtf(x);
  } else if constexpr (std::is_same_v<V, double>) {
    return __builtin_sqrt(x);
  } else {  // The compiler makes one instruction of this loop.
    V root{};
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kLanes<V>; ++i) root[i] = square_root<Lane<V>>(x[i]);
    return root;
  }
}

}  // namespace TILEPROBE_LEVEL
}  // namespace tileprobe::simd
