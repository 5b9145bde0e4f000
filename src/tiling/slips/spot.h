#pragma once

#include "repair/edits/writing.h"
#include "tiling/slip.h"

namespace tileprobe::tiling {

/// A dial at which slips are looked for, with what the survey read.
struct Spot {
  Side side;
  const Panel& panel;
  const Run& survey;
  const Symptoms& symptoms;
  int dial;

  [[nodiscard]] const Expr& expr() const { return panel[dial]; }
  [[nodiscard]] const Statement& statement() const { return *expr().statement; }
  [[nodiscard]] const Reading& reading() const { return reading(dial); }
  [[nodiscard]] const Reading& reading(int other) const { return survey.readings[other]; }
  [[nodiscard]] std::int64_t value() const { return reading().samples.front(); }
  [[nodiscard]] bool is_python() const { return statement().source->is_python(); }
  [[nodiscard]] bool is_root() const { return panel.root_of(dial) == dial; }
  [[nodiscard]] bool is_definition() const { return expr().parent == nullptr && !statement().assignment.empty(); }
  /// Of several results that would do, the last is the nearest to the kernel.
  [[nodiscard]] double lateness() const { return 1e-4 * reading().order; }
  [[nodiscard]] bool is_read(int other) const { return other >= 0 && reading(other).count > 0; }
  /// The name of the variable or the setter that gets the dial's value as it is.
  [[nodiscard]] Text receiver() const;
  /// Whether a dial was evaluated on this side, and may be part of the tiling.
  [[nodiscard]] bool is_ours(int other) const;

  /// What a rule would have given at an evaluation of its dial, if the survey tells.
  [[nodiscard]] std::optional<std::int64_t> result_of(const Rule& rule, std::int64_t turn) const;
  /// Whether the dial's values are what a rule gives, as far as they were kept.
  [[nodiscard]] bool follows(const Rule& rule) const;

  /// The `total` of `total + size - 1`, or null.
  [[nodiscard]] const Expr* unraised(const Expr& sum, int size) const;
  [[nodiscard]] bool is_part_of_rounding() const;

  // Text in the statement's language.
  [[nodiscard]] std::string join(Text left, Text sign, Text right) const {
    return repair::join(left, sign == "/" && is_python() ? "//" : sign, right, *statement().source);
  }
  [[nodiscard]] std::string rounded_up(Text total, Text size) const {
    return join(join(join(total, "+", size), "-", "1"), "/", size);
  }
  [[nodiscard]] std::string smaller(Text left, Text right) const {
    return repair::smaller(left, right, panel.program(), statement());
  }
};

}  // namespace tileprobe::tiling
