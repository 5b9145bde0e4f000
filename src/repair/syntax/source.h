#pragma once

#include <deque>
#include <string>

#include "repair/syntax/expression.h"

namespace tileprobe::repair {

class Source;

struct Parameter {
  Text name;
  Text type;
};

struct Function {
  Text name;
  Text text;  ///< From its first word to the end of its body.
  std::vector<Parameter> parameters;
  bool is_entry = false;   ///< The host launches it.
  bool is_kernel = false;  ///< It is marked as running on the device.
};

/// A statement that holds no other, or the head of one that does. `a = 1, b = 2` is two, and C++'s `for` three.
struct Statement {
  enum class Role : std::uint8_t {
    plain,
    start,      ///< Gives a loop's variable its first value, or in Python all of them.
    condition,  ///< Of a loop.
    step,
    branch,
    result,  ///< `return`
  };

  Role role = Role::plain;
  Text text;
  Text scope;  ///< The block in which it stands; for a head, all that it governs.
  Text type;   ///< If it declares its target.
  Expr target;
  Text assignment;  ///< "=", "+="
  Expr value;
  const Source* source = nullptr;
  const Function* function = nullptr;

  /// The variable that it declares or assigns as a whole; empty if there is none.
  [[nodiscard]] Text defined() const { return target.is(Form::name) || target.is(Form::member) ? target.word : Text(); }
  [[nodiscard]] bool is_loop() const { return role == Role::start || role == Role::condition || role == Role::step; }
  [[nodiscard]] bool mentions(Text name) const { return target.mentions(name) || value.mentions(name); }
  [[nodiscard]] std::vector<const Expr*> nodes() const;
};

using Role = Statement::Role;

/// What the readers of the two languages give.
struct Outline {
  std::deque<Function> functions;
  std::deque<Statement> statements;  ///< In the order of the text.

  /// Adds `like`, with the assignment or the expression in some words.
  void add(Statement like, const Words& words, std::size_t first, std::size_t end);
};

Outline outline_cpp(Text text, const Words& words);
Outline outline_python(Text text, const Words& words);

/// One file of the user's. All that is read from it points into it.
class Source {
 public:
  Source(std::string path, std::string text);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Text text() const { return text_; }
  [[nodiscard]] const Words& words() const { return words_; }
  [[nodiscard]] Language language() const { return words_.language(); }
  [[nodiscard]] bool is_python() const { return language() == Language::python; }
  [[nodiscard]] const std::deque<Function>& functions() const { return outline_.functions; }
  [[nodiscard]] const std::deque<Statement>& statements() const { return outline_.statements; }

  [[nodiscard]] int line_of(Text part) const;
  /// The lines that hold it, with their last line end.
  [[nodiscard]] Text lines_of(Text part) const;
  [[nodiscard]] Text indent_of(Text part) const;
  [[nodiscard]] Text line_end() const { return contains(text_, "\r\n") ? "\r\n" : "\n"; }

 private:
  std::string path_;
  std::string text_;
  Words words_;
  Outline outline_;
  std::vector<std::size_t> line_starts_{0};
};

}  // namespace tileprobe::repair
