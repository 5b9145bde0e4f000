#include "verify/pass_rule.h"

#include "numeric/same.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tileprobe::verify {
namespace {

constexpr double kFailingMultiple = 128;
constexpr std::int64_t kChunk = 4096;
constexpr double kInfinite = std::numeric_limits<double>::infinity();

/// The few items that come first in an order, of any number.
template <typename Item, typename Before>
class Leaders {
 public:
  explicit Leaders(std::size_t count) : count_(count) {}

  void add(const Item& item) {
    if (heap_.size() == count_) {
      if (!Before()(item, heap_.front())) return;
      std::ranges::pop_heap(heap_, Before());
      heap_.pop_back();
    }
    heap_.push_back(item);
    std::ranges::push_heap(heap_, Before());
  }

  std::vector<Item> sorted() && {
    std::ranges::sort_heap(heap_, Before());
    return std::move(heap_);
  }

 private:
  std::size_t count_;
  std::vector<Item> heap_;
};

struct IsWorse {
  bool operator()(const Deviation& a, const Deviation& b) const {
    return a.relative != b.relative ? a.relative > b.relative : a.flat < b.flat;
  }
};

double mean_of(double sum, std::size_t count) { return count == 0 ? 0 : sum / static_cast<double>(count); }

class ErrorTally {
 public:
  void add(double error) {
    sum_ += error;
    ++count_;
    worst_.add(error);
  }

  MeanErrors means() && {
    const std::vector<double> worst = std::move(worst_).sorted();
    const auto mean_of_first = [&](std::size_t count) {
      count = std::min(count, worst.size());
      return mean_of(std::accumulate(worst.data(), worst.data() + count, 0.0), count);
    };
    return {mean_of(sum_, count_), mean_of_first(8), mean_of_first(worst.size())};
  }

 private:
  double sum_ = 0;
  std::size_t count_ = 0;
  Leaders<double, std::greater<>> worst_{1000};
};

class SideTally {
 public:
  void add(double value) {
    if (!std::isfinite(value)) {
      ++summary_.nonfinite;
      return;
    }
    if (!(summary_.max >= value)) summary_.max = value;
    if (!(summary_.min <= value)) summary_.min = value;
    summary_.zeros += value == 0 ? 1 : 0;
    sum_ += value;
    magnitudes_ += std::abs(value);
    ++count_;
  }

  Summary summary() && {
    summary_.mean = mean_of(sum_, count_);
    summary_.mean_magnitude = mean_of(magnitudes_, count_);
    return summary_;
  }

 private:
  Summary summary_;
  double sum_ = 0;
  double magnitudes_ = 0;
  std::size_t count_ = 0;
};

std::int64_t allowed_warnings(std::int64_t nonzero, const ErrorTolerance& tolerance) {
  const auto count = static_cast<double>(nonzero);
  const auto share = static_cast<std::int64_t>(count * std::min({tolerance.rtol, tolerance.atol, 1.0}));
  return share > 0 ? share : std::min<std::int64_t>(16, static_cast<std::int64_t>(std::sqrt(count)) / 2);
}

class Judge {
 public:
  explicit Judge(const ErrorTolerance& tolerance) : tolerance_(tolerance) {}

  void add(double reference, double result) {
    const std::int64_t flat = judgement_.count++;
    reference_.add(reference);
    result_.add(result);
    if (!std::isfinite(reference) || !std::isfinite(result)) {
      ++judgement_.nonfinite;
      const bool is_shared = is_same_number(result, reference);
      if (!std::isfinite(result) && !is_shared) warn({flat, reference, result, kInfinite, kInfinite, tolerance_.atol});
      return;
    }
    const double size = std::abs(reference) / 2 + std::abs(result) / 2;
    const double error = std::abs(reference - result);
    const double relative = size == 0 ? 0 : error / size;
    const double allowed = tolerance_.rtol * size + tolerance_.atol;
    judgement_.zeros += reference == 0 && result == 0 ? 1 : 0;
    absolute_.add(error);
    relative_.add(relative);
    if (error > allowed) warn({flat, reference, result, error, relative, allowed});
  }

  Judgement judgement() && {
    judgement_.allowed_warnings = allowed_warnings(judgement_.count - judgement_.zeros, tolerance_);
    judgement_.absolute = std::move(absolute_).means();
    judgement_.relative = std::move(relative_).means();
    judgement_.reference = std::move(reference_).summary();
    judgement_.result = std::move(result_).summary();
    judgement_.worst = std::move(worst_).sorted();
    return std::move(judgement_);
  }

 private:
  void warn(const Deviation& deviation) {
    ++judgement_.warnings;
    if (std::isinf(deviation.absolute) || deviation.absolute > kFailingMultiple * deviation.tolerance)
      ++judgement_.failures;
    if (judgement_.first.size() < Judgement::kListed) judgement_.first.push_back(deviation);
    worst_.add(deviation);
  }

  ErrorTolerance tolerance_;
  Judgement judgement_;
  SideTally reference_;
  SideTally result_;
  ErrorTally absolute_;
  ErrorTally relative_;
  Leaders<Deviation, IsWorse> worst_{Judgement::kListed};
};

}  // namespace

Judgement judge(const Tensor& reference, const Tensor& result, const ErrorTolerance& tolerance) {
  Judge judge(tolerance);
  std::vector<double> references(kChunk);
  std::vector<double> results(kChunk);
  const std::int64_t count = reference.count();
  for (std::int64_t first = 0; first < count; first += kChunk) {
    const std::int64_t length = std::min(kChunk, count - first);
    reference.read(first, length, DType::f64, references.data());
    result.read(first, length, DType::f64, results.data());
    for (std::int64_t i = 0; i < length; ++i) judge.add(references[i], results[i]);
  }
  return std::move(judge).judgement();
}

}  // namespace tileprobe::verify
