#include "cause/logic/solve.h"

#include <cmath>

#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

constexpr int kSecantSteps = 16;
constexpr std::size_t kPivots = 3;
constexpr int kMostDigits = 8;

double error_with(Sample& sample, Edit edit, double constant) {
  edit.constant = constant;
  return sample.tested.try_out({&edit, 1}, {}, sample.tested.rounds()) - sample.smooth_target;
}

/// By the secant method. It steps back where the value is not finite, and out where the value does not move.
std::optional<double> root_for(Sample& sample, const Edit& edit) {
  double last = edit.constant, last_error = error_with(sample, edit, last);
  double next = last == 0 ? 1e-3 : last * 1.05;
  if (!std::isfinite(last_error)) return std::nullopt;
  const double goal = std::abs(last_error) * 1e-7;
  for (int step = 0; step < kSecantSteps && std::isfinite(next); ++step) {
    const double error = error_with(sample, edit, next);
    if (std::abs(error) <= goal) return next;
    if (!std::isfinite(error)) {
      next = (last + next) / 2;
    } else if (error == last_error) {
      if (step > 3) break;
      next = last - 8 * (next - last);
    } else {
      double better = next - error * (next - last) / (error - last_error);
      // A factor or a divisor seldom has the wrong sign, and has a pole at zero.
      if (better * next < 0 && step > 0 && step < kSecantSteps / 2 && next * edit.constant > 0) better = next / 4;
      last = std::exchange(next, better);
      last_error = error;
    }
  }
  return std::nullopt;
}

/// One sample's rounding may be all that it fits, so a step of least squares takes in the others.
double refined(Study& study, const Edit& edit, double constant) {
  const double step = std::abs(constant) * 1e-4;
  double pull = 0, weight = 0;
  for (Sample& sample : study.samples) {
    const double error = error_with(sample, edit, constant), scale = std::max(sample.noise, 1e-300);
    const double slope = (error_with(sample, edit, constant + step) - error) / step / scale;
    if (!std::isfinite(slope)) continue;
    pull += slope * error / scale;
    weight += slope * slope;
  }
  return std::isfinite(pull / weight) ? constant - pull / weight : constant;
}

bool helps_another(Study& study, const Edit& edit, double constant, const Sample& pivot) {
  for (Sample& sample : study.wrong()) {
    if (&sample == &pivot) continue;
    return !(std::abs(error_with(sample, edit, constant)) > 0.5 * std::abs(sample.tested.value() - sample.target)) ||
           sample.tested.rounds();
  }
  return true;
}

}  // namespace

std::optional<double> solve(Study& study, Edit edit, std::span<const double> known) {
  if (!std::isfinite(edit.constant)) return std::nullopt;
  std::optional<double> root;
  for (Sample& pivot : study.wrong().first(std::min(kPivots, study.wrong().size()))) {
    if (!(root = root_for(pivot, edit))) continue;
    if (helps_another(study, edit, *root, pivot)) break;
    root.reset();
  }
  if (!root) return std::nullopt;
  const double fitted = refined(study, edit, *root);
  const auto misfit_with = [&](double constant) {
    edit.constant = constant;
    return study.misfit({{edit}});
  };
  const double fitted_misfit = misfit_with(fitted), root_misfit = misfit_with(*root);
  const double best = fitted_misfit <= root_misfit ? fitted : *root, least = std::min(fitted_misfit, root_misfit);

  std::vector<double> simpler(known.begin(), known.end());
  for (int digits = 1; digits <= kMostDigits; ++digits) {
    simpler.push_back(to_digits(best, digits));
    if (digits == 3) simpler.push_back(1 / std::round(1 / best));
  }
  for (const double constant : simpler) {
    if (std::abs(constant - best) > 0.05 * std::abs(best)) continue;
    const double misfit = misfit_with(constant);
    if (misfit < kNoFit && misfit <= 1.5 * least) return constant;
  }
  return least < kNoFit ? std::optional(best) : std::nullopt;
}

}  // namespace tileprobe::cause::logic
