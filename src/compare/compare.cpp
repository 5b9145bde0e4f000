#include "compare/compare.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "compare/error_map.h"
#include "compare/patterns/patterns.h"
#include "compare/wrong_set.h"
#include "numeric/cast.h"

namespace tileprobe {
namespace {

TensorPair pair_of(const Tensor& actual, const Tensor& golden, Tolerance tolerance) {
  if (actual.shape != golden.shape) {
    refuse("the shapes differ: the actual is {} and the golden is {}", to_string(actual.shape),
           to_string(golden.shape));
  }
  tolerance.rtol = std::min(tolerance.rtol, std::numeric_limits<double>::max());  // Infinity times 0 is NaN.
  return {actual, golden, tolerance};
}

// The fewest digits, from four on, that read back as this element.
std::string text_of(const Tensor& tensor, std::int64_t flat) {
  if (!is_float(tensor.dtype)) return fmt::format("{:.0f}", exact_element(tensor, flat));
  const double value = tensor.at(flat);
  if (std::isnan(value)) return "nan";
  for (int digits = 4; digits < std::numeric_limits<double>::max_digits10; ++digits) {
    std::string text = fmt::format("{:.{}g}", value, digits);
    std::uint64_t code = 0;
    store(tensor.dtype, &code, 0, std::strtod(text.c_str(), nullptr));
    if (load(tensor.dtype, &code) == value && (std::abs(value) >= 1e9 || text.find("e+") == std::string::npos))
      return text;
  }
  return fmt::format("{}", value);
}

Mismatch mismatch_at(const TensorPair& pair, std::int64_t flat) {
  Mismatch mismatch{.index = coordinates_of(pair.golden.shape, flat),
                    .flat = flat,
                    .actual = pair.actual.at(flat),
                    .golden = pair.golden.at(flat),
                    .actual_text = text_of(pair.actual, flat),
                    .golden_text = text_of(pair.golden, flat)};
  if (mismatch.actual_text == mismatch.golden_text) {  // 0.1 in fp16 is not 0.1 in fp32.
    mismatch.actual_text = fmt::format("{}", mismatch.actual);
    mismatch.golden_text = fmt::format("{}", mismatch.golden);
  }
  return mismatch;
}

std::optional<Mismatch> worst_of(const WrongSet& wrong) {
  const Tally& total = wrong.total();
  const TensorPair& pair = wrong.pair();
  std::optional<std::int64_t> worst;
  long double largest = 0;
  for (const std::int64_t flat :
       wrong.sample(total.worst_block, std::min(total.worst_block + kBlock, wrong.size()), kBlock)) {
    const long double error = std::abs(exact_element(pair.actual, flat) - exact_element(pair.golden, flat));
    if (!std::isfinite(error) || error <= largest) continue;
    largest = error;
    worst = flat;
  }
  if (!worst) return std::nullopt;
  return mismatch_at(pair, *worst);
}

// Only fp64 has values whose squares leave the range of a double.
void sum_squares_at_scale(const TensorPair& pair, Tally& total) {
  const auto for_each_finite_pair = [&](const auto& visit) {
    for (std::int64_t flat = 0, count = pair.golden.count(); flat < count; ++flat) {
      const auto [actual, golden] = std::pair(pair.actual.at(flat), pair.golden.at(flat));
      if (std::isfinite(actual) && std::isfinite(golden)) visit(actual, golden);
    }
  };
  double actual_scale = std::numeric_limits<double>::min();
  double golden_scale = actual_scale;
  for_each_finite_pair([&](double actual, double golden) {
    actual_scale = std::max(actual_scale, std::abs(actual));
    golden_scale = std::max(golden_scale, std::abs(golden));
  });
  total.actual_squares = total.golden_squares = total.products = 0;
  for_each_finite_pair([&](double actual, double golden) {
    total.actual_squares += (actual / actual_scale) * (actual / actual_scale);
    total.golden_squares += (golden / golden_scale) * (golden / golden_scale);
    total.products += (actual / actual_scale) * (golden / golden_scale);
  });
}

std::optional<double> cosine_of(const TensorPair& pair, Tally total) {
  const auto out_of_range = [](const Tensor& side, double squares, const SpecialValues& values) {
    return side.dtype == DType::f64 && values.zeros < side.count() && !(squares > 1e-290 && squares < 1e290);
  };
  if (out_of_range(pair.actual, total.actual_squares, total.actual_values) ||
      out_of_range(pair.golden, total.golden_squares, total.golden_values)) {
    sum_squares_at_scale(pair, total);
  }
  if (total.actual_squares == 0 || total.golden_squares == 0) return std::nullopt;
  if (total.max_abs == 0) return 1;
  return std::clamp(total.products / std::sqrt(total.actual_squares) / std::sqrt(total.golden_squares), -1.0, 1.0);
}

}  // namespace

Comparison compare(const Tensor& actual, const Tensor& golden, const Tolerance& tolerance) {
  const WrongSet wrong(pair_of(actual, golden, tolerance));
  const Tally& total = wrong.total();
  const std::int64_t finite_pairs = wrong.size() - total.nonfinite_pairs;
  Comparison result{.shape = golden.shape,
                    .actual_dtype = actual.dtype,
                    .golden_dtype = golden.dtype,
                    .tolerance = tolerance,
                    .count = wrong.size(),
                    .mismatches = wrong.count(),
                    .runs = wrong.runs(),
                    .max_abs = total.max_abs,
                    .mean_abs = finite_pairs == 0 ? 0 : total.error / static_cast<double>(finite_pairs),
                    .max_rel = total.max_rel,
                    .cosine = cosine_of(wrong.pair(), total),
                    .actual_values = total.actual_values,
                    .golden_values = total.golden_values};
  if (wrong.count() == 0) return result;

  if (finite_pairs == 0) result.max_abs = result.mean_abs = result.max_rel = std::numeric_limits<double>::quiet_NaN();
  result.first_mismatch = mismatch_at(wrong.pair(), wrong.next(0));
  result.last_mismatch = mismatch_at(wrong.pair(), wrong.previous(wrong.size()));
  result.worst_mismatch = worst_of(wrong);
  // Among floats, a large tensor's maximum was rounded.
  if (const auto& worst = result.worst_mismatch;
      worst && total.worst == total.max_abs && is_float(coarser(actual.dtype, golden.dtype))) {
    result.max_abs = std::abs(worst->actual - worst->golden);
  }
  result.patterns = find_patterns(wrong);
  result.map = map_errors(wrong);
  return result;
}

void for_each_mismatch_run(const Tensor& actual, const Tensor& golden, const Tolerance& tolerance,
                           const std::function<void(std::int64_t, std::int64_t)>& visit) {
  const WrongSet wrong(pair_of(actual, golden, tolerance));
  for (std::int64_t begin = wrong.next(0), end = 0; begin < wrong.size(); begin = wrong.next(end)) {
    end = wrong.next(begin, /*wrong=*/false);
    visit(begin, end);
  }
}

}  // namespace tileprobe
