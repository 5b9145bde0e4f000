#pragma once

// Whether the errors that came before a tensor, and rounding, explain its own. docs/networks.md gives the rules.

#include <span>
#include <string>

#include "network/gap.h"
#include "network/habits.h"

namespace tileprobe::network {

enum class Result : std::uint8_t { matches, follows, diverged, suspect, wrong, wrong_input, unpaired, unchecked };

/// As reports spell it: "wrong-input".
std::string_view name(Result result);

/// Beyond this relative error, two tensors no longer agree, and what follows from them cannot be judged.
inline constexpr double kMostDrift = 0.1;

/// What a tensor was computed from.
struct Origin {
  Spread spread;          ///< The worst among the inputs, or the drift of the run where that is larger.
  double unit = 0;        ///< Of the coarsest input.
  bool is_exact = false;  ///< The inputs are known, and identical.
  bool is_backward = false;
  Habit habit = Habit::unknown;
  std::span<const Gap> inputs;
  double usual_growth = 0;  ///< Of the error, in other operators of the type; 0 if there are too few.
};

struct Grade {
  Result result = Result::follows;
  double allowed = 0;  ///< The error that was to be expected.
  std::string reason;  ///< A clause.
};

/// It may read the operand's tensors again, to look for a pattern.
Grade grade(const Operand& operand, const Gap& gap, const Origin& origin);

/// Leaves out the errors that were to be expected, so that a comparison shows the others.
Tolerance tolerance_beyond(const Gap& gap, double allowed);

}  // namespace tileprobe::network
