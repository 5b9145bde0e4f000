#pragma once

// What the writer and the reader of the text form must agree on.

#include <algorithm>
#include <string_view>

#include "ir/expr.h"

namespace tileprobe::ir {

struct Infix {
  Expr::Kind kind;
  std::string_view sign;
  int precedence;  ///< The higher binds the tighter, as in C. Equals bind to the left.
};

/// Every other kind is written as a call: `min(a, b)`.
inline constexpr Infix kInfixes[] = {
    {Expr::Kind::bit_or, "|", 1}, {Expr::Kind::bit_and, "&", 2}, {Expr::Kind::eq, "==", 3}, {Expr::Kind::ne, "!=", 3},
    {Expr::Kind::lt, "<", 4},     {Expr::Kind::le, "<=", 4},     {Expr::Kind::gt, ">", 4},  {Expr::Kind::ge, ">=", 4},
    {Expr::Kind::add, "+", 5},    {Expr::Kind::sub, "-", 5},     {Expr::Kind::mul, "*", 6}, {Expr::Kind::div, "/", 6},
    {Expr::Kind::rem, "%", 6},
};

inline bool is_decimal(char c) { return c >= '0' && c <= '9'; }
inline bool starts_word(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
inline bool continues_word(char c) { return starts_word(c) || is_decimal(c); }

/// Whether the text may stand without quotes.
inline bool is_word(std::string_view text) {
  return !text.empty() && starts_word(text[0]) && std::ranges::all_of(text, continues_word) && text != "inf" &&
         text != "nan";
}

}  // namespace tileprobe::ir
