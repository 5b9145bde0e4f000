#include "network/gap.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "compare/stream.h"
#include "formats/wording.h"
#include "network/sketch.h"
#include "numeric/cast.h"
#include "numeric/same.h"
#include "tensor/layout.h"

namespace tileprobe::network {
namespace {

using dumps::Statistics;

/// Attention masks hold the lowest value of their type, or some other that is low enough.
bool are_masked(double one, double two) {
  const double lower = std::min(one, two);
  return one <= -9984 && two <= -9984 && (lower <= -9e8 || lower == -largest(DType::f16));
}

double ratio(double part, double whole) { return part == 0 ? 0 : part / whole; }

struct Sums {
  Tolerance tolerance;
  double count = 0, errors = 0, error_squares = 0, along = 0, values = 0, squares = 0;
  double largest_error = 0, greatest = -HUGE_VAL, least = HUGE_VAL;
  bool mismatches = false, unlike = false;
  Nonfinite actual, golden;

  void take(double a, double g) {
    const double error = a - g;
    if (!std::isfinite(error) || g <= -9984) [[unlikely]] {
      if (are_masked(a, g)) return;
      if (!std::isfinite(error)) return take_nonfinite(a, g);
    }
    count += 1, errors += error, error_squares += error * error, along += error * g;
    values += g, squares += g * g;
    largest_error = std::max(largest_error, std::abs(error));
    greatest = std::max(greatest, g), least = std::min(least, g);
    mismatches |= std::abs(error) > tolerance.atol + tolerance.rtol * std::abs(g);
  }

  void take_nonfinite(double a, double g) {
    if (std::isfinite(g)) greatest = std::max(greatest, g), least = std::min(least, g);
    actual.nan |= std::isnan(a), actual.infinity |= std::isinf(a);
    golden.nan |= std::isnan(g), golden.infinity |= std::isinf(g);
    unlike |= !is_same_number(a, g);
  }

  void add(const Sums& next) {
    count += next.count, errors += next.errors, error_squares += next.error_squares, along += next.along;
    values += next.values, squares += next.squares;
    largest_error = std::max(largest_error, next.largest_error);
    greatest = std::max(greatest, next.greatest), least = std::min(least, next.least);
    mismatches |= next.mismatches, unlike |= next.unlike;
    actual.nan |= next.actual.nan, actual.infinity |= next.actual.infinity;
    golden.nan |= next.golden.nan, golden.infinity |= next.golden.infinity;
  }
};

/// The wide types are those in which long sums are made, and gather many roundings.
double unit_of(DType dtype) { return !is_float(dtype) ? 0 : epsilon(dtype) * (bits(dtype) > 16 ? 32 : 0.5); }

/// A tensor may have been computed in a narrow type, and widened for the dump.
DType type_of_values(const Tensor& tensor) {
  if (!is_float(tensor.dtype) || bits(tensor.dtype) <= 16) return tensor.dtype;
  const Samples samples = samples_of(tensor);
  const auto is_fraction = [](float value) { return value != std::round(value); };
  if (std::ranges::count_if(samples, is_fraction) < 4) return tensor.dtype;
  for (const DType narrow : {DType::bf16, DType::f16}) {
    const auto fits = [&](float value) {
      std::uint64_t code = 0;
      store(narrow, &code, 0, value);
      return tileprobe::load(narrow, &code) == value;
    };
    if (std::ranges::all_of(samples, fits)) return narrow;
  }
  return tensor.dtype;
}

Gap gap_of_elements(const Tensor& actual, const Tensor& golden, DType dtype, const ToleranceRequest& tolerance) {
  const Sums sums = sum_over_pairs(actual, golden, Sums{.tolerance = tolerance.resolve(dtype, dtype)});
  const double count = std::max(sums.count, 1.0);
  Gap gap{.basis = Gap::Basis::elements,
          .is_identical = sums.largest_error == 0 && !sums.unlike,
          .matches = !sums.mismatches && !sums.unlike,
          .actual = sums.actual,
          .golden = sums.golden,
          .largest_error = sums.largest_error,
          .rms_error = std::sqrt(sums.error_squares / count),
          .rms = std::sqrt(sums.squares / count),
          .mean = sums.values / count,
          .greatest = sums.greatest,
          .magnitude = std::max({sums.greatest, -sums.least, 0.0})};
  gap.unit = std::max({unit_of(dtype), unit_of(type_of_values(actual)), unit_of(type_of_values(golden))});
  if (gap.is_identical) return gap;
  const bool is_zero = sums.squares == 0;
  gap.spread = {
      .error = is_zero ? 1 : gap.rms_error / gap.rms,
      .bias = is_zero ? 0 : std::max(std::abs(sums.along) / sums.squares, std::abs(sums.errors) / count / gap.rms),
      .peak = is_zero ? 1 : gap.largest_error / gap.magnitude};
  if (sums.unlike || std::isnan(gap.spread.error)) gap.spread = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
  return gap;
}

Statistics statistics_of(const Tensor& tensor) {
  const Sums sums = sum_over_pairs(tensor, tensor, Sums{});
  if (sums.golden.nan) return {NAN, NAN, NAN, NAN};
  if (sums.golden.infinity) return {.max = HUGE_VAL};
  if (sums.count < static_cast<double>(tensor.count())) return {.max = sums.greatest, .min = -HUGE_VAL};
  return {sums.greatest, sums.least, sums.values / sums.count, std::sqrt(sums.squares)};
}

/// A mean or a norm can overflow by itself, so only the extremes tell.
Nonfinite nonfinite_in(const Statistics& figures) {
  const double max = figures.max.value_or(0), min = figures.min.value_or(0);
  return {std::isnan(max) || std::isnan(min), std::isinf(max) || std::isinf(min)};
}

/// Each figure gives a lower bound of the true error.
Gap gap_of_statistics(const Statistics& actual, const Statistics& golden, DType dtype, double count,
                      const ToleranceRequest& request) {
  Gap gap{.actual = nonfinite_in(actual), .golden = nonfinite_in(golden)};
  const bool is_mask = actual.min && golden.min && are_masked(*actual.min, *golden.min);
  if (is_mask) gap.actual.infinity = actual.max == HUGE_VAL, gap.golden.infinity = golden.max == HUGE_VAL;
  const auto both = [&](std::optional<double> Statistics::* figure, double scale) {
    const double one = (actual.*figure).value_or(NAN) / scale, two = (golden.*figure).value_or(NAN) / scale;
    if (!std::isfinite(one) || !std::isfinite(two)) return std::pair(0.0, 0.0);
    if (is_mask && (figure != &Statistics::max || are_masked(one, two))) return std::pair(0.0, 0.0);
    gap.basis = Gap::Basis::statistics;
    return std::pair(two, std::abs(one - two));
  };
  const auto [max, max_error] = both(&Statistics::max, 1);
  const auto [min, min_error] = both(&Statistics::min, 1);
  const auto [mean, mean_error] = both(&Statistics::mean, 1);
  const auto [rms, rms_error] = both(&Statistics::norm, std::sqrt(count));
  gap.greatest = max, gap.mean = mean, gap.magnitude = std::max(std::abs(max), std::abs(min));
  if (gap.actual.infinity && !gap.golden.infinity)
    gap.magnitude = std::max(golden.max.value_or(0), -golden.min.value_or(0));
  gap.rms = rms > 0 ? rms : gap.magnitude;
  gap.largest_error = std::max(max_error, min_error);
  const auto relative = [](double error, double size) { return size == 0 && error > 0 ? 1 : ratio(error, size); };
  // The figures of integers are worked out in fp32, and those of a narrow type are rounded to it.
  const double bias = relative(std::max(mean_error, rms_error), gap.rms);
  gap.spread.bias = is_float(dtype) || bias > unit_of(DType::f32) ? bias : 0;
  gap.spread.peak = relative(gap.largest_error, gap.magnitude);
  gap.spread.error = std::max(gap.spread.bias, gap.spread.peak);
  gap.rms_error = gap.spread.error * gap.rms;
  gap.unit = unit_of(dtype) * (bits(dtype) > 16 ? 1 : 2);
  if (gap.actual.nan != gap.golden.nan || gap.actual.infinity != gap.golden.infinity)
    gap.spread = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
  if (gap.actual.nan || gap.golden.nan || gap.actual.infinity || gap.golden.infinity)
    gap.basis = Gap::Basis::statistics;

  const Tolerance tolerance = request.resolve(dtype, dtype);
  const bool has_other_bytes =
      !actual.checksum.empty() && !golden.checksum.empty() && actual.checksum != golden.checksum;
  gap.is_identical = gap.spread.error == 0 && !has_other_bytes;
  gap.matches =
      gap.spread.error == 0 ? gap.is_identical : gap.spread.error <= tolerance.rtol + tolerance.atol / gap.magnitude;
  return gap;
}

/// Whether one shape is the other with some axes joined, so that the elements are in the same order.
bool have_same_order(const Shape& one, const Shape& two) {
  if (one == two) return true;
  const auto edges = [](const Shape& shape) {
    std::set<std::int64_t> found = {1};
    std::int64_t product = 1;
    for (const std::int64_t extent : shape) found.insert(product *= extent);
    return found;
  };
  const auto first = edges(one), second = edges(two);
  return std::ranges::includes(first, second) || std::ranges::includes(second, first);
}

Gap::Standing standing_of(const Operand& operand, const Operand::Loaded& tensors, const CompareOptions& options) {
  using enum Gap::Standing;
  const Standard& standard = *options.standard;
  if (options.peer && !tensors.peer) refuse("the peer has no tensor that stands for it");
  const Tensor* peer = tensors.peer ? &*tensors.peer : nullptr;
  if (operand.actual->role == dumps::Role::output) {
    const Acceptance acceptance = standard.examine(tensors.actual, tensors.golden, peer).acceptance;
    return !acceptance.passed ? fails : acceptance.hidden.empty() ? meets : hides;
  }
  const Acceptance acceptance = standard.judge(tensors.actual, tensors.golden, peer);
  const bool takes_advice = standard.name() == Standard::kFirstBadOperator;
  return acceptance.passed && (!takes_advice || std::ranges::all_of(acceptance.criteria, &Criterion::met)) ? meets
                                                                                                           : fails;
}

class Meter {
 public:
  Meter(const Operand& operand, const CompareOptions& options, std::vector<Obstacle>& obstacles)
      : operand_(operand), options_(options), obstacles_(obstacles) {}

  Gap measure() {
    const Entry &actual = *operand_.actual, &golden = operand_.golden != nullptr ? *operand_.golden : actual;
    const auto count = static_cast<double>(logical_count(actual));
    if (count == 0) return {};
    const DType dtype = coarser(actual.dtype.value_or(DType::f32), golden.dtype.value_or(DType::f32));
    std::optional<Operand::Loaded> tensors;
    attempt([&] { tensors = Operand{&actual, &golden, operand_.peer}.load(); });
    Gap gap = tensors ? gap_of_elements(tensors->actual, tensors->golden, dtype, options_.tolerance)
                      : gap_of_statistics(figures_of(actual), figures_of(golden), dtype, count, options_.tolerance);
    if (operand_.golden == nullptr) return {.is_troubled = is_troubled_, .actual = gap.actual};
    gap.count = count;
    gap.is_discrete = !is_float(dtype);
    if (options_.standard) judge(gap, tensors);
    gap.is_troubled = is_troubled_;
    return gap;
  }

 private:
  void attempt(const auto& action, const std::string& lead = "") {
    try {
      action();
    } catch (const InputError& cause) {
      obstacles_.push_back({lead.empty() ? "unreadable" : "unsupported", lead + cause.what()});
      is_troubled_ = true;
    }
  }

  Statistics figures_of(const Entry& entry) {
    Statistics figures = entry.recorded.value_or(Statistics{});
    if (!figures.max && entry.load) attempt([&] { figures = statistics_of(load_logical(entry)); });
    return figures;
  }

  void judge(Gap& gap, const std::optional<Operand::Loaded>& tensors) {
    const bool is_output = operand_.actual->role == dumps::Role::output;
    if (tensors) {
      attempt([&] { gap.standing = standing_of(operand_, *tensors, options_); },
              fmt::format("cannot judge `{}`: ", formats::printable(operand_.actual->label())));
    } else if (gap.is_known() && options_.standard->name() == Standard::kFirstBadOperator) {
      const auto norm = [&](const Entry* entry) { return figures_of(*entry).norm.value_or(0); };
      const double golden = norm(operand_.golden), error = ratio(std::abs(norm(operand_.actual) - golden), golden);
      const bool is_bad = std::isinf(gap.spread.error) || (is_output ? error > 0.5 : error >= 0.1);
      gap.standing = is_bad ? Gap::Standing::fails : Gap::Standing::meets;
    }
  }

  const Operand& operand_;
  const CompareOptions& options_;
  std::vector<Obstacle>& obstacles_;
  bool is_troubled_ = false;
};

}  // namespace

void Spread::widen(const Spread& other) {
  error = std::max(error, other.error), bias = std::max(bias, other.bias), peak = std::max(peak, other.peak);
}

std::optional<Operand::Loaded> Operand::load() const {
  const auto is_usable = [&](const Entry* entry) {
    return entry != nullptr && entry->load && have_same_order(logical_shape(*actual), logical_shape(*entry));
  };
  if (!actual->load || !is_usable(golden)) return std::nullopt;
  Loaded loaded{load_logical(*actual)};
  const auto like_actual = [&](const Entry* entry) {
    const Tensor tensor = load_logical(*entry);
    return tensor.shape == loaded.actual.shape ? tensor : reshaped(tensor, loaded.actual.shape);
  };
  loaded.golden = golden == actual ? loaded.actual : like_actual(golden);
  if (is_usable(peer)) loaded.peer = like_actual(peer);
  return loaded;
}

Gap measure(const Operand& operand, const CompareOptions& options, std::vector<Obstacle>& obstacles) {
  return Meter(operand, options, obstacles).measure();
}

}  // namespace tileprobe::network
