#include "network/grade.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace tileprobe::network {
namespace {

// How many times the expected error a tensor's may be.
constexpr double kOrdinaryGrowth = 5;  // For an operator that is known to add little.
constexpr double kDoubtfulGrowth = 8;
constexpr double kSureGrowth = 32;

constexpr double kTenBitRounding = 2e-3;  // TF32 and HF32 leave this much in fp32 products.
constexpr double kFewestForBias = 16;     // Among fewer large elements, noise can look like a factor.

class Grader {
 public:
  Grader(const Operand& operand, const Gap& gap, const Origin& origin)
      : operand_(operand), gap_(gap), origin_(origin), error_(gap.spread.error) {
    // Integers that come from floats are rounded, and those that come from integers are not.
    allowed_ = std::max({origin.spread.error, origin.unit, gap.unit}) * magnification();
  }

  [[nodiscard]] Grade grade() const {
    if (error_ == 0) return say(Result::follows, "");
    if (origin_.spread.error > kMostDrift) return excused(error_ > kMostDrift ? "its inputs do not agree" : "");
    const bool is_small = error_ <= kOrdinaryGrowth * allowed_ && !stands_out() && !is_biased();
    if (is_small) return excused(error_ > kMostDrift ? "it magnifies the errors of its inputs" : "");
    if (origin_.habit == Habit::random) return excused("it draws random numbers");
    if (origin_.habit == Habit::collective) return excused("it has inputs on other ranks");
    if (std::isinf(error_)) return say(Result::wrong, "only one side is finite");
    if (is_biased())
      return say(Result::wrong, fmt::format("it is off by a common factor or offset of {:.2g}", gap_.spread.bias));
    if (can_cancel() && gap_.rms_error <= kOrdinaryGrowth * allowed_ * scale() && scale() > 2 * gap_.rms)
      return say(Result::follows, "its terms cancel");
    if (gap_.is_discrete && allowed_ > 0) return grade_integers();
    const std::optional<Comparison> excess = look_closer();
    if (const Pattern* pattern = excess ? telling_pattern(*excess) : nullptr)
      return say(Result::wrong, fmt::format("the pattern is {}: {}", name(pattern->kind), pattern->description));
    return grade_unpatterned(excess);
  }

 private:
  [[nodiscard]] Grade say(Result result, std::string reason) const { return {result, allowed_, std::move(reason)}; }
  [[nodiscard]] Grade excused(std::string reason) const {
    return say(error_ > kMostDrift ? Result::diverged : Result::follows, std::move(reason));
  }

  [[nodiscard]] double magnification() const {
    double most = 1;
    for (const Gap& input : origin_.is_exact ? std::span<const Gap>() : origin_.inputs) {
      if (input.is_discrete || !input.is_known()) continue;
      if (origin_.habit == Habit::exponential) most = std::max({most, input.greatest / 2, input.rms / 2});
      if (origin_.habit == Habit::periodic) most = std::max(most, input.rms);
      // A norm takes the mean away, and leaves the errors.
      const double deviation = std::sqrt(std::max(input.rms * input.rms - input.mean * input.mean, 0.0));
      if (origin_.habit == Habit::steady && &input == origin_.inputs.data() && deviation > 0 &&
          gap_.rms > 2 * std::abs(gap_.mean))
        most = std::max(most, input.rms / deviation);
    }
    return most;
  }

  [[nodiscard]] bool can_cancel() const { return origin_.habit == Habit::additive || origin_.is_backward; }

  /// How large the output would be if nothing in it cancelled. A product is as small as its smallest factor makes it.
  [[nodiscard]] double scale() const {
    double scale = 0;
    for (const Gap& input : origin_.inputs) {
      if (input.is_discrete || input.rms == 0) continue;
      const double own = input.rms * std::sqrt(std::max(input.count / gap_.count, 1.0));
      scale = scale == 0 || can_cancel() == (own > scale) ? own : scale;
    }
    return scale;
  }

  [[nodiscard]] bool is_dominated() const {
    return gap_.count * std::pow(gap_.rms / gap_.magnitude, 2) < kFewestForBias;
  }

  /// Noise averages out of a factor or an offset, so those show far below the drift.
  [[nodiscard]] bool is_biased() const {
    if (gap_.is_discrete || gap_.magnitude == 0 || is_dominated()) return false;
    const double noise = allowed_ * (can_cancel() ? std::max(scale() / gap_.rms, 1.0) : 1);
    const double expected = std::max({origin_.spread.bias, gap_.unit, origin_.unit, noise * noise, noise / 4});
    return gap_.spread.bias > kDoubtfulGrowth * expected &&
           gap_.spread.bias > (gap_.basis == Gap::Basis::elements ? 0.8 : 0.7) * error_;
  }

  [[nodiscard]] double allowed_peak() const { return std::max(allowed_, origin_.spread.peak); }
  [[nodiscard]] bool stands_out() const { return gap_.spread.peak > kDoubtfulGrowth * allowed_peak(); }

  [[nodiscard]] Grade grade_integers() const {
    if (!origin_.is_exact || gap_.largest_error <= 1) return excused("a small difference can tip an integer");
    if (origin_.habit == Habit::steady) return say(Result::wrong, "its integers differ");
    return say(Result::suspect, "its integers differ, though that may be a tie");
  }

  [[nodiscard]] std::optional<Comparison> look_closer() const {
    if (gap_.basis != Gap::Basis::elements) return std::nullopt;
    try {
      const auto tensors = operand_.load();
      if (tensors) return compare(tensors->actual, tensors->golden, tolerance_beyond(gap_, allowed_));
    } catch (const InputError&) {
      return std::nullopt;  // The file has changed since it was measured.
    }
    return std::nullopt;
  }

  [[nodiscard]] bool has_few(const Comparison& excess) const {
    return static_cast<double>(excess.mismatches) <= std::max(4.0, std::max(16 * allowed_, 0.02) * gap_.count);
  }

  /// A flipped choice or a pole spoils a few whole rows or channels, which then look like a block or a period.
  [[nodiscard]] const Pattern* telling_pattern(const Comparison& excess) const {
    using enum PatternKind;
    if (excess.mismatches < 4) return nullptr;
    const bool can_flip = !origin_.is_exact && (origin_.habit != Habit::steady || origin_.is_backward);
    const bool will_flip = origin_.habit == Habit::stepwise || origin_.is_backward;
    for (const Pattern& pattern : excess.patterns) {
      if (pattern.kind == scaled || pattern.kind == shifted || pattern.kind == transposed) return &pattern;
      const bool is_lost = pattern.kind == tail || (pattern.kind == zeros && !will_flip);
      const bool is_placed = pattern.kind == block || pattern.kind == periodic;
      if ((is_lost || (is_placed && !can_flip)) && stands_out()) return &pattern;
    }
    return nullptr;
  }

  [[nodiscard]] Grade grade_unpatterned(const std::optional<Comparison>& excess) const {
    const bool is_sparse = excess ? has_few(*excess) : gap_.spread.bias <= kDoubtfulGrowth * allowed_;
    const Habit habit = origin_.habit;
    if (!origin_.is_exact) {
      // A gradient passes or not by the sign of a saved value, and the share that flips is about that value's error.
      if (origin_.is_backward && error_ <= 2 * std::sqrt(std::max(allowed_, 4 / gap_.count)))
        return excused("a small difference can open or close a gradient's path");
      if (habit == Habit::stepwise || (habit == Habit::pole && (is_sparse || is_dominated())))
        return excused("it turns small differences into large ones");
    }
    const double growth = allowed_ == 0 ? HUGE_VAL : error_ / allowed_;
    const double peak_growth = allowed_ == 0 ? HUGE_VAL : gap_.spread.peak / allowed_peak();
    const bool is_ordinary = (habit == Habit::steady || habit == Habit::additive) && !origin_.is_backward;
    const bool is_odd = origin_.usual_growth > 0 && growth > kOrdinaryGrowth * std::max(origin_.usual_growth, 1.0);
    const bool is_sure = growth > kSureGrowth || (growth > kOrdinaryGrowth && (is_ordinary || is_odd)) ||
                         (peak_growth > 2 * kDoubtfulGrowth && (is_ordinary || origin_.is_exact));
    if (!is_sure && growth <= kDoubtfulGrowth && !stands_out()) return excused("");
    if (habit == Habit::stepwise) return say(Result::suspect, "it may only break ties another way");
    if (error_ <= kTenBitRounding && gap_.spread.peak <= 2 * kTenBitRounding && allowed_ > 0)
      return say(Result::suspect, "arithmetic with 10 bits, such as TF32 or HF32, would leave as much");
    if (is_sparse && !origin_.is_exact && !is_ordinary && (excess || !is_odd))
      return say(Result::suspect, "few elements differ, as they would if a small difference tipped a choice");
    if (!is_odd && gap_.rms_error <= kOrdinaryGrowth * allowed_ * scale() && growth > kOrdinaryGrowth &&
        error_ < 2 * kMostDrift)
      return say(Result::suspect, "it is small beside its inputs, so its terms may cancel");
    if (gap_.basis == Gap::Basis::statistics && !is_ordinary && error_ <= kMostDrift)
      return say(Result::suspect, "its inputs may differ in ways that their statistics do not show");
    if (is_sure) return say(Result::wrong, is_odd ? "other operators of its type add far less" : "");
    return say(Result::suspect, "an ill-conditioned operator could add as much");
  }

  const Operand& operand_;
  const Gap& gap_;
  const Origin& origin_;
  double error_;
  double allowed_;
};

}  // namespace

std::string_view name(Result result) {
  constexpr std::string_view kNames[] = {"matches", "follows",     "diverged", "suspect",
                                         "wrong",   "wrong-input", "unpaired", "unchecked"};
  return kNames[static_cast<std::size_t>(result)];
}

Grade grade(const Operand& operand, const Gap& gap, const Origin& origin) {
  return Grader(operand, gap, origin).grade();
}

Tolerance tolerance_beyond(const Gap& gap, double allowed) {
  const double rtol = std::min(kOrdinaryGrowth * allowed, 0.25);
  // A bias below the drift would leave nothing to show.
  if (gap.largest_error <= 2 * rtol * gap.magnitude) return {.rtol = allowed, .atol = allowed * gap.rms};
  return {.rtol = rtol, .atol = rtol * gap.rms};
}

}  // namespace tileprobe::network
