#include "compare/loops.h"

#include "numeric/lane_types.h"

namespace tileprobe {
namespace {

using namespace simd;

constexpr std::int64_t kGroupBytes = 64;  // The widest register: narrower ones take its lanes in turns.
constexpr double kInfinity = __builtin_inf();

// Halving is the same order of additions whether the halves lie in one register or in two.
template <typename V, typename Combine>
TILEPROBE_INLINE Lane<V> fold(V x, Combine combine) {
  if constexpr (kLanes<V> == 2) {
    return combine(x[0], x[1]);
  } else {
    return fold(combine(low_half(x), high_half(x)), combine);
  }
}

constexpr auto kAdd = [](auto a, auto b) { return a + b; };
constexpr auto kMax = [](auto a, auto b) { return greater(a, b); };
constexpr auto kMin = [](auto a, auto b) { return lesser(a, b); };
constexpr auto kOr = [](auto a, auto b) { return a | b; };

template <typename V>
struct LaneSums {
  using Counts = decltype(V{} < V{});

  V error{}, actual_squares{}, golden_squares{}, products{}, max_abs{}, max_rel{};
  Counts actual_zeros{}, golden_zeros{}, near_limit{};

  TILEPROBE_INLINE void add(V actual, V golden, V rtol, V atol) {
    const V distance = magnitude(actual - golden);
    const V size = magnitude(golden);
    error += distance;
    actual_squares += actual * actual;
    golden_squares += golden * golden;
    products += actual * golden;
    max_abs = greater(distance, max_abs);
    max_rel = greater(golden == 0 ? V{} : distance / size, max_rel);
    actual_zeros = actual == 0 ? actual_zeros + 1 : actual_zeros;
    golden_zeros = golden == 0 ? golden_zeros + 1 : golden_zeros;
    near_limit = distance >= atol + rtol * size ? near_limit | reinterpret<Counts>(distance) : near_limit;
  }

  TILEPROBE_INLINE void merge(const LaneSums& other) {
    error += other.error;
    actual_squares += other.actual_squares;
    golden_squares += other.golden_squares;
    products += other.products;
    max_abs = greater(other.max_abs, max_abs);
    max_rel = greater(other.max_rel, max_rel);
    actual_zeros += other.actual_zeros;
    golden_zeros += other.golden_zeros;
    near_limit |= other.near_limit;
  }
};

// A little under the tolerance, so that rounding in float never hides a mismatch.
template <typename Real>
Real just_under(double tolerance) {
  return tolerance < 1e-30 ? 0 : static_cast<Real>(lesser(tolerance, 1e30) * (1 - 0x1p-20));
}

float just_over(double tolerance) {
  return tolerance > 1e30 ? __builtin_inff() : static_cast<float>(greater(tolerance, 1e-30) * (1 + 0x1p-20));
}

// One bit for each lane of a comparison of floats.
TILEPROBE_INLINE std::uint64_t lane_bits(Ints mask) {
#if defined(__AVX512DQ__)
  return _mm512_movepi32_mask(reinterpret<__m512i>(mask));
#elif defined(__AVX2__)
  return _mm256_movemask_ps(reinterpret<__m256>(mask));
#elif defined(__SSE2__)
  return _mm_movemask_ps(reinterpret<__m128>(mask));
#else
  return fold(mask & Ints{1, 2, 4, 8}, kOr);
#endif
}

// One word of elements, by the definition.
template <typename Real>
TILEPROBE_INLINE std::uint64_t judge(const Real* actual, const Real* golden, const Tolerance& rule, Doubles& worst) {
  using Bits = BitsOf<Doubles>;
  Bits weights{};
  for (std::size_t lane = 0; lane < kLanes<Bits>; ++lane) weights[lane] = std::uint64_t{1} << lane;
  const Bits nan_matches = splat<Bits>(rule.equal_nan ? ~std::uint64_t{0} : 0);
  Bits bits{};
  for (std::int64_t i = 0; i < kWordBits; i += kLanes<Doubles>, weights <<= kLanes<Doubles>) {
    const Doubles a = convert<double>(read<Like<Real, Doubles>>(actual + i));
    const Doubles g = convert<double>(read<Like<Real, Doubles>>(golden + i));
    const Doubles distance = magnitude(a - g);
    // Under a finite limit an infinite error is wrong.
    const Doubles limit = lesser(rule.atol + rule.rtol * magnitude(g), splat<Doubles>(__DBL_MAX__));
    const Bits both_nan = is_nan(a) ? (is_nan(g) ? nan_matches : Bits{}) : Bits{};
    bits |= distance <= limit ? Bits{} : a == g ? Bits{} : weights & ~both_nan;
    worst = greater(distance > limit ? (distance < kInfinity ? distance : Doubles{}) : Doubles{}, worst);
  }
  return fold(bits, kOr);
}

// Judges finite floats without widening them, unless one is too close to its limit to call.
class FloatJudge {
 public:
  TILEPROBE_INLINE explicit FloatJudge(const Tolerance& rule)
      : rtol_under_(just_under<float>(rule.rtol)),
        atol_under_(just_under<float>(rule.atol)),
        rtol_over_(just_over(rule.rtol)),
        atol_over_(just_over(rule.atol)) {}

  TILEPROBE_INLINE bool judge(const float* actual, const float* golden, std::uint64_t& word) {
    Ints doubtful{};
    word = 0;
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < kWordBits; i += kLanes<Floats>) {
      const Floats g = read<Floats>(golden + i);
      const Floats distance = magnitude(read<Floats>(actual + i) - g);
      const Ints wrong = distance > atol_over_ + rtol_over_ * magnitude(g);
      const Ints unproven = ~wrong & reinterpret<Ints>(distance);
      doubtful = distance >= atol_under_ + rtol_under_ * magnitude(g) ? doubtful | unproven : doubtful;
      worst_ = greater(reinterpret<Floats>(wrong & reinterpret<Ints>(distance)), worst_);
      word |= lane_bits(wrong) << i;
    }
    return lane_bits(doubtful != 0) == 0;
  }

  [[nodiscard]] TILEPROBE_INLINE double worst() const { return fold(worst_, kMax); }

 private:
  float rtol_under_, atol_under_, rtol_over_, atol_over_;
  Floats worst_{};
};

// The blocks are of the type T, and their successors are fetched meanwhile.
template <typename T, typename Real>
TILEPROBE_INLINE Sums sum_as(const Operands<Real>& operands, const Tolerance& rule) {
  using V = Values<T>;
  constexpr std::int64_t kTurns = kGroupBytes / kBytes;
  const V relative = splat<V>(just_under<Lane<V>>(rule.rtol));
  const V absolute = splat<V>(just_under<Lane<V>>(rule.atol));
  const auto [actual, golden, count, next_actual, next_golden] = operands;

  LaneSums<V> turns[kTurns];
  for (std::int64_t turn = 0; turn < kTurns; ++turn) {
    LaneSums<V> sums;
    for (std::int64_t i = turn * kLanes<V>; i < count; i += kTurns * kLanes<V>) {
      __builtin_prefetch(next_actual.data + i * next_actual.bytes_per_element, 0, 2);
      __builtin_prefetch(next_golden.data + i * next_golden.bytes_per_element, 0, 2);
      sums.add(load<T>(actual + i), load<T>(golden + i), relative, absolute);
    }
    turns[turn] = sums;
  }
  for (std::int64_t half = kTurns / 2; half > 0; half /= 2) {
    for (std::int64_t turn = 0; turn < half; ++turn) turns[turn].merge(turns[turn + half]);
  }
  const LaneSums<V>& all = turns[0];
  return {.error = fold(all.error, kAdd),
          .actual_squares = fold(all.actual_squares, kAdd),
          .golden_squares = fold(all.golden_squares, kAdd),
          .products = fold(all.products, kAdd),
          .max_abs = fold(all.max_abs, kMax),
          .max_rel = fold(all.max_rel, kMax),
          .actual_zeros = fold(all.actual_zeros, kAdd),
          .golden_zeros = fold(all.golden_zeros, kAdd),
          .near_limit = any(all.near_limit)};
}

}  // namespace

template <SimdLevel, typename Real>
Sums sum_errors(const Operands<Real>& operands, const Tolerance& rule) {
  return sum_as<Type<Single<Real> ? DType::f32 : DType::f64>>(operands, rule);
}

template <SimdLevel>
Sums sum_errors_of_halves(DType dtype, const Operands<std::uint16_t>& codes, const Tolerance& rule) {
  return dtype == DType::f16 ? sum_as<Type<DType::f16>>(codes, rule) : sum_as<Type<DType::bf16>>(codes, rule);
}

template <SimdLevel, typename Real>
Marks mark_wrong(const Operands<Real>& operands, const Tolerance& rule, bool finite, std::uint64_t* words) {
  FloatJudge quick(rule);
  Doubles worst{};
  std::int64_t count = 0;
  for (std::int64_t first = 0; first < operands.count; first += kWordBits) {
    const Real* actual = operands.actual + first;
    const Real* golden = operands.golden + first;
    std::uint64_t word = 0;
    bool decided = false;
    if constexpr (Single<Real>) decided = finite && quick.judge(actual, golden, word);
    if (!decided) word = judge(actual, golden, rule, worst);
    words[first / kWordBits] = word;
    count += __builtin_popcountll(word);
  }
  return {.wrong = count, .worst = greater(quick.worst(), fold(worst, kMax))};
}

template <SimdLevel>
float measure_misfits(const float* values, std::int64_t count, const Landmark* marks, std::int64_t mark_count,
                      float* misfits) {
  const Floats hopeless = splat<Floats>(__FLT_MAX__);
  Floats least = hopeless;
  for (std::int64_t i = 0; i < count; i += kLanes<Floats>) {
    const auto misfit_of = [&](const Landmark& mark) {
      return lesser(magnitude(read<Floats>(values + i + mark.offset) - mark.value) * mark.scale, hopeless);
    };
    Floats misfit = greater(misfit_of(marks[0]), misfit_of(marks[mark_count > 1]));
    for (std::int64_t next = 2; next < mark_count && lane_bits(misfit <= 1) != 0; ++next) {
      misfit = greater(misfit_of(marks[next]), misfit);
    }
    write(misfits + i, misfit);
    least = lesser(misfit, least);
  }
  return fold(least, kMin);
}

template Sums sum_errors<kLevel>(const Operands<float>&, const Tolerance&);
template Sums sum_errors<kLevel>(const Operands<double>&, const Tolerance&);
template Sums sum_errors_of_halves<kLevel>(DType, const Operands<std::uint16_t>&, const Tolerance&);
template Marks mark_wrong<kLevel>(const Operands<float>&, const Tolerance&, bool, std::uint64_t*);
template Marks mark_wrong<kLevel>(const Operands<double>&, const Tolerance&, bool, std::uint64_t*);
template float measure_misfits<kLevel>(const float*, std::int64_t, const Landmark*, std::int64_t, float*);

}  // namespace tileprobe
