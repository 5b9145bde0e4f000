#pragma once

#include <array>

#include "cause/logic/program.h"

namespace tileprobe::cause::logic {

/// In place of the number of an operand.
inline constexpr int kResult = -1;

/// Another value that is at hand when a step runs: what the last execution of some step gave, or read.
struct Partner {
  /// In place of `skipped`: the first execution after the reader. It must not need the reader's results.
  static constexpr int kNext = -1;

  StepId step = kNoStep;
  int slot = kResult;
  int skipped = 0;          ///< Executions between it and the reader.
  bool is_per_row = false;  ///< Of a shorter partner: each element serves a row, rather than a column.
  bool covers_twins = false;

  /// Its execution for a reader, or null.
  [[nodiscard]] const Event* execution_for(const Program& program, const Event& reader) const;
  /// The element that goes with a position among `count`, or unknown.
  [[nodiscard]] Id element(const Event& execution, std::int64_t position, std::int64_t count) const;
};

/// Two ops on three operands.
struct Grouping {
  std::array<int, 3> order{};  ///< The inner op's two operands, and the outer op's other one.
  Op inner = Op::copy;
  Op outer = Op::copy;
  bool is_inner_first = true;

  [[nodiscard]] double of(const std::array<double, 3>& operands) const;
};

/// A change to the source text, and so to every execution of one step.
struct Edit {
  enum class Form : std::uint8_t {
    recipe,    ///< `recipe` in place of the step's.
    constant,  ///< `constant` in place of the number in `slot`.
    operand,   ///< `partner` in place of `slot`.
    remove,    ///< The operand in `slot` in place of the result.
    insert,    ///< `op` on `slot`, and on the partner or else the constant.
    regroup,   ///< `grouping` of the two operands of the op in `slot`, and the other operand.
  };

  Form form = Form::recipe;
  StepId step = kNoStep;
  int slot = kResult;
  flow::Recipe recipe;
  Op op = Op::copy;
  double constant = 0;
  std::optional<Partner> partner;
  Grouping grouping;
  bool covers_twins = false;
  StepId filling = kNoStep;  ///< The step that makes the constant, if that is a tile which may be stored as it is.

  [[nodiscard]] bool covers(const Program& program, StepId other) const;

  /// What takes the place of a value in `slot`; `other` is the partner's value, or the constant.
  [[nodiscard]] double amend(double value, double other) const;
};

/// Whether it is a number that a kernel's text or its scalar code gave.
bool is_number(const Event& event);

double exactly(Op op, double first, double second = 0);

/// One result of an event in fp64, from the lines of its operands, laid end to end. `is_smooth` leaves out the rounding
/// to whole numbers, which would stall a solver.
double exactly(const Event& event, const flow::Recipe& recipe, std::int64_t result, std::span<const double> operands,
               bool is_smooth = false);

}  // namespace tileprobe::cause::logic
