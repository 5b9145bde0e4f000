#pragma once

#include "flow/tape.h"

namespace tileprobe::flow {

/// Changes how an event is computed. It is given the recorded recipe.
using Edit = std::function<void(const Event&, Recipe&)>;

class Evaluation;
/// Gives an event's results by itself, from the values so far; or nothing, to leave that to the recipe.
using Rewrite = std::function<std::vector<double>(const Event&, const Evaluation&)>;

/// Makes a recipe exact: fp64 or int64 throughout, with unrounded constants and no approximation. A conversion to an
/// integer still rounds and saturates, and a source stays as it is.
void widen(Recipe& recipe);

/// A tape, computed again under an edit. An event keeps its recorded values unless it or an operand has changed. What
/// moves where, and which branches are taken, stays as it was recorded.
class Evaluation {
 public:
  /// Computes and keeps everything.
  Evaluation(const Tape& tape, const Edit& edit);
  /// Computes only the events that these ids need, and keeps no others.
  Evaluation(const Tape& tape, const Edit& edit, const Ids& wanted, const Rewrite& rewrite = {});

  [[nodiscard]] double value(Id id) const;
  [[nodiscard]] std::vector<double> values(const Ids& ids) const;

 private:
  void compute(std::size_t index, const Edit& edit);

  const Tape& tape_;
  std::vector<std::vector<double>> results_;  // By event; empty where the recorded values stand.
};

}  // namespace tileprobe::flow
