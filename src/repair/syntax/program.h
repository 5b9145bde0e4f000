#pragma once

#include <map>
#include <memory>

#include "repair/syntax/source.h"
#include "trace/finding.h"

namespace tileprobe::repair {

/// The texts of some files, by their paths.
using Texts = std::map<std::string, std::string>;

/// An operation on two kinds gives the later one.
enum class Kind : std::uint8_t { unknown, integer, real, tensor, list };

struct Variable {
  Text name;
  Kind kind = Kind::unknown;
  bool is_unused = false;
  const Statement* definition = nullptr;  ///< The last before the place from which it is seen; null for a parameter.
  std::optional<double> value;            ///< If it always has the same.
};

/// A kernel and its test, with what their text tells about names. It may err, since a trial decides.
class Program {
 public:
  explicit Program(const Texts& texts);

  [[nodiscard]] const std::vector<const Statement*>& statements() const { return statements_; }
  [[nodiscard]] std::vector<const Statement*> statements_at(const Location& line) const;
  [[nodiscard]] std::vector<const Statement*> statements_in(Text part) const;
  /// The heads of the loops and branches around it, innermost first.
  [[nodiscard]] std::vector<const Statement*> heads_around(const Statement& statement) const;
  [[nodiscard]] const Source& source_of(Text part) const;

  /// The calls of a function or a method, launches included.
  [[nodiscard]] std::vector<const Expr*> calls_of(Text name) const;
  /// The function that a call enters, or null if it is none of the user's.
  [[nodiscard]] const Function* callee(const Expr& call) const;

  /// The statements that may give a name its value there, the likeliest first.
  [[nodiscard]] std::vector<const Statement*> definitions(Text name, const Statement& where) const;
  /// Their values, and what callers pass if it is a parameter.
  [[nodiscard]] std::vector<const Expr*> origins(const Expr& name) const;
  [[nodiscard]] Text type_of(Text name, const Statement& where) const;
  [[nodiscard]] Kind kind_of(const Expr& expr) const { return kind_of(expr, 0); }
  /// The value of what is made of numbers and constants.
  [[nodiscard]] std::optional<double> value_of(const Expr& expr) const { return value_of(expr, 0); }
  /// What a statement can name, the nearest first.
  [[nodiscard]] const std::vector<Variable>& visible(const Statement& where) const;

  [[nodiscard]] bool is_kernel(const Statement& statement) const;
  /// Whether no input, reference or comparison depends on a part of the text. Besides the kernel, that holds for the
  /// arguments of a launch, and for the host's numbers that go nowhere else.
  [[nodiscard]] bool serves_only_kernel(Text part) const { return serves_only_kernel(part, 0); }

 private:
  void mark_kernel(const Function& function);
  [[nodiscard]] std::vector<Variable> list_visible(const Statement& where) const;
  [[nodiscard]] Kind kind_of(const Expr& expr, int depth) const;
  [[nodiscard]] Kind kind_of_call(const Expr& call, int depth) const;
  [[nodiscard]] Kind kind_of_name(Text name, const Statement& where, int depth) const;
  [[nodiscard]] std::vector<const Expr*> origins(Text name, const Statement& where) const;
  [[nodiscard]] std::optional<double> value_of(const Expr& expr, int depth) const;
  [[nodiscard]] std::optional<double> value_of_name(Text name, const Statement& where, int depth) const;
  [[nodiscard]] bool serves_only_kernel(Text part, int depth) const;

  std::deque<Source> sources_;
  std::vector<const Statement*> statements_;
  std::multimap<Text, const Statement*> definitions_;
  std::multimap<Text, const Expr*> calls_;
  std::vector<const Function*> kernel_;
  mutable std::map<const Statement*, std::vector<Variable>> visible_;
  mutable std::map<std::pair<const Statement*, Text>, Kind> kinds_;
};

/// Null if the function has none of that name.
const Parameter* parameter_of(const Function* function, Text name);

}  // namespace tileprobe::repair
