#include "onboard/check/bounds.h"

#include <bit>
#include <cmath>

#include "cause/precision/stage.h"
#include "flow/evaluation.h"
#include "flow/meaning.h"

namespace tileprobe::onboard {
namespace {

using cause::precision::distance;
using flow::Kind;
using Estimates = std::vector<Estimate>;

/// The vendor holds its fp32 functions to one part in ten thousand, and gives no bound in ULP.
constexpr double kFunctionError = 1e-4;
constexpr double kApproximationError = 0x1p-8;
/// Independent errors are added as squares, and a sum of them is allowed this many deviations.
constexpr double kDeviations = 3;

std::vector<Numbers> values_of(const Estimates& operands) {
  std::vector<Numbers> values;
  for (const Estimate& operand : operands) values.push_back(operand.values);
  return values;
}

bool is_exact(const Estimate& estimate) {
  return std::ranges::all_of(estimate.bounds, [](double bound) { return bound == 0; });
}

double own_error(const flow::Recipe& recipe, double result) {
  const double step = ulp(recipe.dtype, result), size = std::abs(result);
  if (step == 0) return 0;
  if (recipe.is_approximate) return step + kApproximationError * size;
  if (recipe.kind != Kind::map) return recipe.kind == Kind::cast || recipe.kind == Kind::formula ? step : 0;
  const auto is = [&](std::initializer_list<Op> ops) { return std::ranges::count(ops, recipe.op) > 0; };
  if (is({Op::copy, Op::abs, Op::relu, Op::max, Op::min, Op::neg, Op::sign, Op::signbit, Op::copysign})) return 0;
  if (is({Op::add, Op::sub, Op::mul, Op::leaky_relu, Op::mul_add})) return step;
  const bool is_relative = is({Op::div, Op::exp, Op::exp2, Op::sqrt, Op::rsqrt, Op::reciprocal, Op::pow, Op::hypot});
  return step + kFunctionError * (is_relative ? size : std::max(size, 1.0));
}

/// Each operand in turn goes to both ends of its bounds.
void bound_by_corners(const flow::Event& event, const Estimates& operands, Estimate& result) {
  const bool has_slope =
      event.recipe.kind != Kind::map || event.recipe.op == Op::copy || !flow::acts_on_bits(event.recipe.op);
  for (std::size_t moved = 0; moved < operands.size(); ++moved) {
    if (is_exact(operands[moved])) continue;
    const Numbers& bounds = operands[moved].bounds;
    Numbers furthest(result.values.size());
    for (const double sign : {-1.0, 1.0}) {
      std::vector<Numbers> corner = values_of(operands);
      for (std::size_t i = 0; i < bounds.size(); ++i)
        corner[moved][i] += std::isfinite(bounds[i]) ? sign * bounds[i] : 0;
      const Numbers there = flow::results_of(event, event.recipe, std::move(corner));
      for (std::size_t i = 0; i < there.size(); ++i)
        furthest[i] = std::max(furthest[i], distance(there[i], result.values[i]));
    }
    for (std::int64_t i = 0; i < event.count; ++i) {
      const double bound = bounds[event.line_of(moved, i).begin];
      result.bounds[i] += std::isinf(bound) || (bound > 0 && !has_slope) ? HUGE_VAL : furthest[i];
    }
  }
}

void bound_relation(const Estimate& left, const Estimate& right, Numbers& bounds) {
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const double doubt = left.bounds[i] + right.bounds[i];
    bounds[i] = doubt > 0 && distance(left.values[i], right.values[i]) <= doubt ? 1 : 0;
  }
}

void bound_selection(const Estimates& operands, Numbers& bounds) {
  const Estimate &condition = operands[0], &yes = operands[1], &no = operands[2];
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    bounds[i] = condition.bounds[i] > 0 ? distance(yes.values[i], no.values[i]) + std::max(yes.bounds[i], no.bounds[i])
                : condition.values[i] != 0 ? yes.bounds[i]
                                           : no.bounds[i];
  }
}

/// What a sum's terms bring with them.
struct Terms {
  double squares = 0;
  double variance = 0;  ///< Of their errors, if these are independent.
  double drift = 0;     ///< Their errors' sum, if all are too large or too small together.

  [[nodiscard]] double bound(const flow::Recipe& recipe, std::int64_t length, double sum) const {
    const DType accumulator = recipe.accumulator.value_or(recipe.dtype);
    if (!is_float(recipe.dtype) || !is_float(accumulator)) return kDeviations * std::sqrt(variance) + std::abs(drift);
    // Partial sums are as large as the terms, even where these cancel in the end.
    const double order =
        epsilon(accumulator) * std::sqrt(static_cast<double>(length)) * (std::abs(sum) + 2 * std::sqrt(squares));
    return kDeviations * std::sqrt(variance) + std::abs(drift) + (std::isfinite(order) ? order : 0) +
           ulp(recipe.dtype, sum);
  }
};

void bound_fold(const flow::Event& event, const Estimate& lines, Estimate& result) {
  const flow::Recipe& recipe = event.recipe;
  for (std::int64_t line = 0; line * event.kept < event.count; ++line) {
    Terms terms;
    double largest = 0, shares = 0;
    for (std::int64_t i = 0; i < event.length; ++i) {
      const double value = lines.values[line * event.length + i], bound = lines.bounds[line * event.length + i];
      terms = {terms.squares + value * value, terms.variance + bound * bound,
               terms.drift + std::copysign(bound, value)};
      largest = std::max(largest, bound);
      shares += (bound > 0 ? bound / std::abs(value) : 0) + (is_float(recipe.dtype) ? epsilon(recipe.dtype) : 0);
      if (recipe.kind == Kind::reduce && i + 1 < event.length) continue;
      const std::int64_t at = recipe.kind == Kind::reduce ? line : line * event.length + i;
      const double folded = result.values[at];
      result.bounds[at] = recipe.reduction == Reduction::sum    ? terms.bound(recipe, i + 1, folded)
                          : recipe.reduction == Reduction::prod ? shares * std::abs(folded)
                                                                : largest;
    }
  }
}

/// A place is open where its value has a neighbour within reach, or an equal.
void bound_ranks(const flow::Event& event, const Estimate& lines, Numbers& bounds) {
  flow::Event whole = event;
  whole.recipe.gives_places = false;
  whole.kept = event.length;
  whole.count = std::ssize(lines.values);
  const Numbers sorted = flow::results_of(whole, whole.recipe, {lines.values});
  for (std::int64_t line = 0; line * event.kept < event.count; ++line) {
    const std::int64_t first = line * event.length;
    const double doubt = std::ranges::max(std::span(lines.bounds).subspan(first, event.length));
    for (std::int64_t i = 0; i < event.kept; ++i) {
      const auto is_near = [&](std::int64_t other) {
        return other >= 0 && other < event.length && distance(sorted[first + i], sorted[first + other]) <= 2 * doubt;
      };
      bounds[line * event.kept + i] = !event.recipe.gives_places         ? doubt
                                      : is_near(i - 1) || is_near(i + 1) ? HUGE_VAL
                                                                         : 0;
    }
  }
}

void bound_dot(const flow::Event& event, const Estimates& factors, Estimate& result) {
  flow::Recipe wide = event.recipe;
  flow::widen(wide);
  wide.dtype = DType::f64;
  const auto mapped = [](const Estimate& factor, auto function) {
    Numbers values(factor.values.size());
    std::ranges::transform(factor.values, factor.bounds, values.begin(), function);
    return values;
  };
  const auto squared = [](double value, double /*bound*/) { return value * value; };
  const std::vector<Numbers> squares{mapped(factors[0], squared), mapped(factors[1], squared)};
  std::vector<Terms> terms(event.count);
  const Numbers sizes = flow::results_of(event, wide, squares);
  for (std::size_t moved = 0; moved < 2; ++moved) {
    if (is_exact(factors[moved])) continue;
    std::vector<Numbers> scattered = squares, together = values_of(factors);
    scattered[moved] = mapped(factors[moved], [](double /*value*/, double bound) { return bound * bound; });
    together[moved] = mapped(factors[moved], [](double value, double bound) { return std::copysign(bound, value); });
    const Numbers variances = flow::results_of(event, wide, std::move(scattered));
    const Numbers drifts = flow::results_of(event, wide, std::move(together));
    for (std::size_t i = 0; i < terms.size(); ++i) {
      terms[i].variance += variances[i];
      terms[i].drift += std::abs(drifts[i]);
    }
  }
  flow::Recipe summing = event.recipe;
  summing.accumulator = summing.accumulator.value_or(DType::f32);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    terms[i].squares = sizes[i];
    result.bounds[i] = terms[i].bound(summing, event.length, result.values[i]);
  }
}

}  // namespace

double ulp(DType dtype, double value) {
  if (!std::isfinite(value) || !is_float(dtype)) return 0;
  constexpr std::uint64_t kExponent = 0x7FF0'0000'0000'0000;
  constexpr double kFlushed = 0x1p-126;  // A device may take anything smaller for zero.
  const auto power = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & kExponent);
  return std::max({power * epsilon(dtype), smallest(dtype), kFlushed});
}

Estimate estimate(const flow::Event& event, const Estimates& operands) {
  Estimate result{flow::results_of(event, event.recipe, values_of(operands)), Numbers(event.count)};
  switch (event.recipe.kind) {
    case Kind::relate:
      bound_relation(operands[0], operands[1], result.bounds);
      break;
    case Kind::select:
      bound_selection(operands, result.bounds);
      break;
    case Kind::reduce:
    case Kind::scan:
      bound_fold(event, operands[0], result);
      break;
    case Kind::rank:
      bound_ranks(event, operands[0], result.bounds);
      break;
    case Kind::dot:
      bound_dot(event, operands, result);
      break;
    default:
      bound_by_corners(event, operands, result);
      for (std::int64_t i = 0; i < event.count; ++i) result.bounds[i] += own_error(event.recipe, result.values[i]);
  }
  for (double& bound : result.bounds) bound = std::isnan(bound) ? HUGE_VAL : bound;
  return result;
}

}  // namespace tileprobe::onboard
