#pragma once

#include <deque>

#include "flow/host/steps.h"

namespace tileprobe::flow::host {

/// The decimal of a few digits that rounds to a number of this type, if there is one: what the test's text said.
std::optional<double> as_written(double value, DType dtype);

/// Python's numbers have no address, so one that came out of an array is known again by its value.
class LooseNumbers {
 public:
  void note(const Term& term, double value);

  /// One of the latest, or its rounding to the step's type. Nothing for a number that a person might have written.
  [[nodiscard]] std::optional<Term> recognise(Step step, double value) const;

 private:
  std::deque<std::pair<double, Term>> latest_;
};

}  // namespace tileprobe::flow::host
