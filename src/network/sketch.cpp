#include "network/sketch.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/error.h"
#include "compare/sampling.h"

namespace tileprobe::network {

Samples samples_of(const Tensor& tensor) {
  Samples samples{};
  std::size_t next = 0;
  for (const std::int64_t flat : spread_over(0, tensor.count(), std::ssize(samples))) {
    const double value = tensor.at(flat);
    samples.at(next++) = std::abs(value) <= largest(DType::f32) ? static_cast<float>(value) : 0;
  }
  return samples;
}

Sketch::Sketch(const Entry& entry) : entry_(&entry), count_(logical_count(entry)) {
  try {
    if (entry.load && count_ > 0) samples_ = samples_of(load_logical(entry));
  } catch (const InputError&) {
    samples_.reset();  // Measuring it will say what is wrong.
  }
}

double Sketch::likeness(const Sketch& other) const {
  if (count_ != other.count_) return 0;
  double apart = 0, size = 0;
  const auto take = [&](double mine, double theirs) {
    apart += (mine - theirs) * (mine - theirs);
    size += std::max(mine * mine, theirs * theirs);
  };
  if (samples_ && other.samples_) {
    for (std::size_t i = 0; i < samples_->size(); ++i) take((*samples_)[i], (*other.samples_)[i]);
    return apart == 0 ? 1 : 1 / (1 + 10 * std::sqrt(apart / size));
  }
  const auto &mine = entry_->recorded, &theirs = other.entry_->recorded;
  if (!mine || !theirs) return 0;
  using dumps::Statistics;
  for (const auto figure : {&Statistics::max, &Statistics::min, &Statistics::norm}) {
    const double weight = figure == &Statistics::norm ? 4 / std::sqrt(static_cast<double>(count_) + 16) : 1;
    const double one = (*mine.*figure).value_or(NAN), two = (*theirs.*figure).value_or(NAN);
    if (std::isfinite(one) && std::isfinite(two)) take(one * weight, two * weight);
  }
  return size == 0 ? 0 : 1 / (1 + 30 * std::sqrt(apart / size));  // Unrelated tensors often have like statistics.
}

std::optional<std::uint64_t> Sketch::key() const {
  if (!samples_) return std::nullopt;
  std::uint64_t rises = 0;
  for (std::size_t i = 1; i < samples_->size(); ++i) rises = 2 * rises + ((*samples_)[i] > (*samples_)[i - 1] ? 1 : 0);
  return std::popcount(rises) < 6 ? std::nullopt : std::optional(scramble(rises ^ scramble(count_)));
}

}  // namespace tileprobe::network
