#pragma once

#include "repair/candidate.h"

namespace tileprobe::repair {

/// Empty if the finding's evidence has none.
std::string word_in(const Finding& finding, Text key);
std::optional<double> number_in(const Finding& finding, Text key);

/// A statement that a finding points to, and where to leave the repairs that suggest themselves there.
struct Lead {
  const Program& program;
  const Finding& finding;
  const Statement& at;
  double cost;
  Cause cause;
  std::vector<Candidate>& candidates;

  void offer(double more, Changes changes) const { candidates.push_back({std::move(changes), cost + more, cause}); }
  [[nodiscard]] Lead moved(const Statement& to, double more) const {
    return {program, finding, to, cost + more, cause, candidates};
  }

  [[nodiscard]] bool is_python() const { return at.source->is_python(); }
  [[nodiscard]] Kind kind_of(const Expr& expr) const { return program.kind_of(expr); }
  [[nodiscard]] std::vector<Variable> visible(Kind kind) const;
  /// Whether the statement can use all the names in an expression from elsewhere.
  [[nodiscard]] bool can_use(const Expr& expr) const;

  [[nodiscard]] std::string word(Text key) const { return word_in(finding, key); }
  [[nodiscard]] std::optional<double> number(Text key) const { return number_in(finding, key); }
  /// Those of the line whose number is under that key.
  [[nodiscard]] std::vector<const Statement*> statements(Text key) const;
};

/// An expression from which a statement's value is made, and through how many variables.
struct Ingredient {
  const Expr* expr;
  int distance;
};

/// `roots`, and the values of the variables in them that are of one kind, and so on.
std::vector<Ingredient> ingredients(const Program& program, const std::vector<const Expr*>& roots, Kind kind);

/// The largest expressions of a kind in a statement.
std::vector<const Expr*> largest(const Program& program, const Statement& statement, Kind kind);

}  // namespace tileprobe::repair
