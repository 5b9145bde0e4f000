#include "compare/loops.h"

#include "numeric/lanes.h"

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

template <typename Real>
TILEPROBE_INLINE Doubles read_doubles(const Real* from) {
  return convert<double>(read<Like<Real, Doubles>>(from));
}

}  // namespace

template <SimdLevel, typename Real>
Sums sum_errors(const Operands<Real>& operands, double rtol, double atol) {
  using V = Vector<Real>;
  constexpr std::int64_t kTurns = kGroupBytes / kBytes;
  const V relative = splat<V>(just_under<Real>(rtol));
  const V absolute = splat<V>(just_under<Real>(atol));
  const auto [actual, golden, count, next_actual, next_golden] = operands;

  LaneSums<V> turns[kTurns];
  for (std::int64_t turn = 0; turn < kTurns; ++turn) {
    LaneSums<V> sums;
    for (std::int64_t i = turn * kLanes<V>; i < count; i += kTurns * kLanes<V>) {
      __builtin_prefetch(next_actual.data + i * next_actual.bytes_per_element, 0, 2);
      __builtin_prefetch(next_golden.data + i * next_golden.bytes_per_element, 0, 2);
      sums.add(read<V>(actual + i), read<V>(golden + i), relative, absolute);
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

template <SimdLevel, typename Real>
Marks mark_wrong(const Operands<Real>& operands, double rtol, double atol, bool equal_nan, std::uint64_t* words) {
  using Bits = BitsOf<Doubles>;
  Bits first_bits{};
  for (std::size_t lane = 0; lane < kLanes<Bits>; ++lane) first_bits[lane] = std::uint64_t{1} << lane;
  // With a finite limit, an infinite error is wrong.
  const Doubles largest = splat<Doubles>(__DBL_MAX__);

  Doubles worst{};
  std::int64_t count = 0;
  for (std::int64_t first = 0; first < operands.count; first += kWordBits) {
    Bits bits{};
    Doubles total{};
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < kWordBits; i += kLanes<Doubles>) {
      const Doubles golden = read_doubles(operands.golden + first + i);
      const Doubles distance = magnitude(read_doubles(operands.actual + first + i) - golden);
      const Doubles limit = lesser(atol + rtol * magnitude(golden), largest);
      bits = distance <= limit ? bits : bits | first_bits << i;
      worst = greater(distance > limit && distance < kInfinity ? distance : Doubles{}, worst);
      total += distance;
    }
    std::uint64_t word = fold(bits, kOr);
    // Equal infinities, and two NaNs, differ by NaN.
    if (any(is_nan(total))) {
      for (std::int64_t i = 0; i < kWordBits; ++i) {
        const Real actual = operands.actual[first + i];
        const Real golden = operands.golden[first + i];
        word &= ~(std::uint64_t{actual == golden || (equal_nan && is_nan(actual) && is_nan(golden))} << i);
      }
    }
    words[first / kWordBits] = word;
    count += __builtin_popcountll(word);
  }
  return {.wrong = count, .worst = fold(worst, kMax)};
}

template <SimdLevel>
float raise_misfits(float* misfits, const float* values, std::int64_t count, float centre, float scale) {
  const Floats hopeless = splat<Floats>(__FLT_MAX__);
  Floats least = hopeless;
  for (std::int64_t i = 0; i < count; i += kLanes<Floats>) {
    const Floats misfit = lesser(magnitude(read<Floats>(values + i) - centre) * scale, hopeless);
    const Floats raised = greater(misfit, read<Floats>(misfits + i));
    write(misfits + i, raised);
    least = lesser(raised, least);
  }
  return fold(least, kMin);
}

template Sums sum_errors<kLevel>(const Operands<float>&, double, double);
template Sums sum_errors<kLevel>(const Operands<double>&, double, double);
template Marks mark_wrong<kLevel>(const Operands<float>&, double, double, bool, std::uint64_t*);
template Marks mark_wrong<kLevel>(const Operands<double>&, double, double, bool, std::uint64_t*);
template float raise_misfits<kLevel>(float*, const float*, std::int64_t, float, float);

}  // namespace tileprobe
