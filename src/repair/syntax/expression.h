#pragma once

#include <optional>
#include <span>

#include "repair/syntax/words.h"

namespace tileprobe::repair {

struct Statement;

/// An expression of either language, as far as its text tells. What is not understood is `other`.
struct Expr {
  enum class Form : std::uint8_t {
    other,
    name,
    number,
    member,   ///< parts[0].word
    call,     ///< parts[0](parts[1], ...), also with braces
    index,    ///< parts[0][parts[1], ...]
    unary,    ///< word parts[0]
    binary,   ///< parts[0] word parts[1]
    choice,   ///< parts[1] if parts[0] holds, else parts[2]
    cast,     ///< parts[0] as `types`
    group,    ///< (parts[0])
    list,     ///< [parts[0], ...]
    keyword,  ///< word=parts[0]
    slice,    ///< parts[0]:parts[1]
  };

  Form form = Form::other;
  Text text;
  Text word;   ///< The operator, or the last name of what is named, called or indexed.
  Text types;  ///< A template's arguments.
  std::vector<Expr> parts;
  const Expr* parent = nullptr;
  const Statement* statement = nullptr;

  [[nodiscard]] bool is(Form wanted) const { return form == wanted; }
  [[nodiscard]] bool is(Form wanted, Text words) const { return form == wanted && is_among(word, words); }

  /// Of a call or an index.
  [[nodiscard]] std::span<const Expr> arguments() const;
  /// The argument with that keyword, or else at that position; null if there is none.
  [[nodiscard]] const Expr* argument(std::size_t position, Text keyword = {}) const;
  /// The `queue` of `queue.DeQue()`; null if this is no such call.
  [[nodiscard]] const Expr* object() const;
  /// Without the brackets and casts around it.
  [[nodiscard]] const Expr& bare() const;
  /// The `x` of `x[8]`.
  [[nodiscard]] const Expr& base() const;
  /// Itself and all that it holds, outermost first.
  [[nodiscard]] std::vector<const Expr*> nodes() const;
  [[nodiscard]] bool mentions(Text name) const;
  [[nodiscard]] std::optional<double> number() const;
};

using Form = Expr::Form;

Expr parse_expression(const Words& words, std::size_t first, std::size_t end);
Expr parse_expression(Text text, Language language);

/// How tightly a binary operator binds, from 1 up; 0 for any other word.
int precedence(Text word);
/// The same for the outermost operator. A name or a call binds tightest.
int precedence(const Expr& expr);
inline constexpr int kPrefixPrecedence = 11;
inline constexpr int kTightest = 13;

bool is_integer_type(Text type);
bool is_real_type(Text type);

}  // namespace tileprobe::repair
