#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include "compare/wrong_set.h"

namespace tileprobe {

/// One element of both tensors.
struct Probe {
  std::int64_t flat = 0;
  double actual = 0;
  double golden = 0;

  [[nodiscard]] double error() const { return std::abs(actual - golden); }
};

/// What a hypothesis says that an actual element is, if it says anything.
using Prediction = std::function<std::optional<double>(const Probe&)>;

/// A pattern in the wrong values, as opposed to one in their places.
struct Explanation {
  Pattern pattern;
  bool everywhere = false;  ///< It holds for the whole tensor, so where the wrong elements lie tells nothing.
  bool weak = false;        ///< Something simpler would give the same values.
};

/// The samples that every pattern is tested on.
struct Survey {
  explicit Survey(const WrongSet& wrong_set);

  const WrongSet& wrong;
  const TensorPair& pair;
  std::int64_t begin;                ///< The first wrong element,
  std::int64_t end;                  ///< and one past the last.
  DType dtype;                       ///< The coarser of the two.
  std::vector<std::int64_t> places;  ///< Of wrong elements, ascending.
  std::vector<Probe> probes;         ///< The finite pairs among those, shuffled: the first few are a fair sample.
  std::vector<Probe> background;     ///< Finite pairs from the whole tensor, right or wrong.
  double typical = 0;                ///< The size of a golden element that is not zero.

  /// The error as a share of the element, or of a typical one if that is more: near zero, rounding errors are
  /// those of the larger values that cancelled.
  [[nodiscard]] double relative_error(const Probe& probe) const;

  /// How far a prediction may miss and still explain a wrong element: it must remove nearly all of the error.
  [[nodiscard]] double reach(const Probe& probe) const;
  [[nodiscard]] bool explains(const Probe& probe, double predicted) const;

  /// Whether every element is wrong that the hypothesis says would be.
  [[nodiscard]] bool holds_everywhere(const Prediction& predict) const;

  /// Whether an element is right where the golden is zero. Most faults leave such an element right, as after a ReLU.
  [[nodiscard]] bool is_blind(std::int64_t flat) const;

 private:
  [[nodiscard]] double slack(double value) const;
};

}  // namespace tileprobe
