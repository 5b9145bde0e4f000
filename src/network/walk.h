#pragma once

#include "network/grade.h"
#include "network/steps.h"

namespace tileprobe::network {

/// What became of one step.
struct Ruling {
  Grade grade;
  const Operand* operand = nullptr;  ///< The tensor that the grade is of.
  const Gap* gap = nullptr;
  std::optional<double> input_error;
  std::optional<double> output_error;
  bool has_exact_inputs = false;
};

struct WalkOptions {
  bool is_later_step = false;  ///< An optimiser may have magnified the differences of the steps before.
  bool has_tolerance = false;  ///< The user's, within which nothing is wrong.
};

/// Judges a course's steps in order. They have been measured.
std::vector<Ruling> walk(const Course& course, const WalkOptions& options);

}  // namespace tileprobe::network
