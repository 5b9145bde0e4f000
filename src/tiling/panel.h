#pragma once

#include <set>

#include "repair/candidate.h"
#include "tiling/run.h"

namespace tileprobe::tiling {

using repair::Changes;
using repair::Expr;
using repair::Form;
using repair::Program;
using repair::Role;
using repair::Statement;
using repair::Text;
using repair::Texts;

/// The dials of some sources. Their text only says where an integer may be: a run says which are, and on which side.
class Panel {
 public:
  explicit Panel(const Texts& texts);

  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] int size() const { return static_cast<int>(dials_.size()); }
  [[nodiscard]] const Expr& operator[](int dial) const { return *dials_[dial]; }
  /// That of the expression without its brackets, or -1.
  [[nodiscard]] int dial_of(const Expr& expr) const;
  /// The outermost one around it.
  [[nodiscard]] int root_of(int dial) const;
  [[nodiscard]] Location location(int dial) const;

  /// The sources with their dials in place, and with these changes, whose statements then have none.
  [[nodiscard]] Texts texts(const Changes& changes = {}) const;

  /// Takes the dials off a line that does not compile with them. False if it has none.
  bool spare(const Location& line);

  /// Whether the compiler computes it, so that no run can read it or change it.
  [[nodiscard]] bool is_constant(int dial) const { return constants_.contains(dials_[dial]->statement); }
  /// The value of an expression of constants, given another for one of them.
  [[nodiscard]] std::optional<std::int64_t> constant_value(const Expr& expr, const Expr* changed = nullptr,
                                                           std::int64_t value = 0) const;
  /// What has the same effect as another value for a constant: a rule for each of its uses. None if a template takes
  /// it.
  [[nodiscard]] Rules rules_for_constant(int dial, std::int64_t value) const;

  /// Adds readings for the constants that the run used.
  void read_constants(Run& run) const;

 private:
  void add_statement(const Statement& statement);
  void add(const Expr& expr, bool is_wanted);
  [[nodiscard]] bool may_be_integer(const Expr& argument) const;
  [[nodiscard]] const Statement* constant_named(const Expr& name) const;
  /// Those that a function which ran names, also through others. A project's headers hold many more.
  [[nodiscard]] std::set<const Statement*> constants_in_use(const Run& run) const;

  Program program_;
  std::vector<const Expr*> dials_;
  std::map<const Expr*, int> numbers_;
  std::set<const Statement*> constants_;
  std::set<const Statement*> spared_;
  mutable std::map<const Expr*, const Statement*> named_;
  mutable int depth_ = 0;
};

inline bool is_variable(const Expr& expr) { return expr.is(Form::name) || expr.is(Form::member); }
inline bool is_arithmetic(const Expr& expr) { return expr.is(Form::binary, "+ - * / // %"); }
Location location_of(const Statement& statement, Text part);

}  // namespace tileprobe::tiling
