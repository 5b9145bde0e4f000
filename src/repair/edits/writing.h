#pragma once

#include <fmt/core.h>

#include "repair/candidate.h"

// Writes new source text, in the manner of what is around it.
namespace tileprobe::repair {

using Lines = std::vector<std::string>;

/// With the brackets that its place needs, and no others.
Change replace(const Expr& expr, Text text);
inline Change respell(Text word, Text text) { return {word, std::string(text)}; }
inline Changes exchange(const Expr& one, const Expr& other) {
  return {replace(one, other.text), replace(other, one.text)};
}
/// One more argument for a call.
Change append(const Expr& call, Text argument);

Change insert_before(const Statement& statement, const Lines& lines);
/// After a head means after all that it governs.
Change insert_after(const Statement& statement, const Lines& lines);
Change erase(const Statement& statement);
Change replace(const Statement& statement, const Lines& lines);
/// Whether it is a whole statement that does something, so that it can be moved or left out.
bool is_step(const Statement& statement);

/// `left sign right`, with brackets where they are needed.
std::string join(Text left, Text sign, Text right, const Source& source);
std::string negated(const Expr& expr);
/// The smaller of two integers.
std::string smaller(Text left, Text right, const Program& program, const Statement& where);

/// The shortest number within a share of `value`.
std::string spell_real(double value, double within, const Source& source);

/// Whether the statement is in a kernel of `import pypto.language as pl`.
bool is_pl(const Program& program, const Statement& where);
/// "AscendC::" unless the file is using that namespace; in Python, the module that the statement's side computes with.
std::string library(const Program& program, const Statement& where);
/// `wanted`, or something like it that the file does not use yet.
std::string fresh_name(Text wanted, const Source& source);

}  // namespace tileprobe::repair
