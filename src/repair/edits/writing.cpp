#include "repair/edits/writing.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace tileprobe::repair {
namespace {

std::string bracketed(Text text, int least, const Source& source) {
  return precedence(parse_expression(text, source.language())) < least ? fmt::format("({})", text) : std::string(text);
}

int precedence_needed_at(const Expr& expr) {
  const Expr* parent = expr.parent;
  if (parent == nullptr) return expr.statement->text.starts_with('#') ? kPrefixPrecedence : 0;
  const bool is_first = &expr == parent->parts.data();
  if (parent->is(Form::binary)) return precedence(*parent) + (is_first ? 0 : 1);
  if (parent->is(Form::choice)) return 1;
  if (parent->is(Form::member) || (!parent->arguments().empty() && is_first)) return kTightest;
  return precedence(*parent) == kPrefixPrecedence ? kPrefixPrecedence : 0;
}

std::string indented(const Statement& like, const Lines& lines) {
  std::string text;
  for (const std::string& line : lines)
    text.append(like.source->indent_of(like.text)).append(line).append(like.source->line_end());
  return text;
}

bool starts_line(const Statement& statement) {
  return statement.source->indent_of(statement.text).end() == statement.text.begin();
}

std::string on_one_line(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text.append(line).append(" ");
  return text;
}

/// Whether no more than a comment follows it in its line.
bool ends_line(Text part, const Source& source) {
  const Text rest(part.end(), source.lines_of(part).end());
  return rest.ends_with('\n') && Words(rest, source.language()).size() == 0;
}

}  // namespace

Change replace(const Expr& expr, Text text) {
  if (expr.parent != nullptr && expr.parent->is(Form::group)) return replace(*expr.parent, text);
  return {expr.text, bracketed(text, precedence_needed_at(expr), *expr.statement->source)};
}

Change append(const Expr& call, Text argument) {
  if (call.arguments().empty()) return {call.text.substr(call.text.size() - 1, 0), std::string(argument)};
  const Text last = call.parts.back().text;
  return {last.substr(last.size()), fmt::format(", {}", argument)};
}

Change insert_before(const Statement& statement, const Lines& lines) {
  if (!starts_line(statement)) return {statement.text.substr(0, 0), on_one_line(lines)};
  return {statement.source->lines_of(statement.text).substr(0, 0), indented(statement, lines)};
}

Change insert_after(const Statement& statement, const Lines& lines) {
  const Text whole = statement.is_loop() || statement.role == Role::branch ? statement.scope : statement.text;
  if (!ends_line(whole, *statement.source)) return {whole.substr(whole.size()), " " + on_one_line(lines)};
  const Text all = statement.source->lines_of(whole);
  return {all.substr(all.size()), indented(statement, lines)};
}

Change erase(const Statement& statement) {
  const bool is_alone = starts_line(statement) && ends_line(statement.text, *statement.source);
  return {is_alone ? statement.source->lines_of(statement.text) : statement.text, ""};
}

Change replace(const Statement& statement, const Lines& lines) {
  const Source& source = *statement.source;
  const std::string text = indented(statement, lines);
  const std::size_t indent = source.indent_of(statement.text).size();
  return {statement.text, text.substr(indent, text.size() - indent - source.line_end().size())};
}

bool is_step(const Statement& statement) {
  return statement.role == Role::plain && statement.type.empty() && statement.function != nullptr;
}

std::string join(Text left, Text sign, Text right, const Source& source) {
  const int level = precedence(sign);
  const bool regroups_freely = sign == "+" || (sign == "*" && right.find_first_of("/%") == Text::npos);
  return fmt::format("{} {} {}", bracketed(left, level, source), sign,
                     bracketed(right, level + (regroups_freely ? 0 : 1), source));
}

std::string negated(const Expr& expr) {
  if (expr.is(Form::unary, "-")) return std::string(expr.parts[0].text);
  return "-" + bracketed(expr.text, kPrefixPrecedence, *expr.statement->source);
}

std::string smaller(Text left, Text right, const Program& program, const Statement& where) {
  if (!where.source->is_python()) return fmt::format("{0} < {1} ? {0} : {1}", left, right);
  if (!program.is_kernel(where)) return fmt::format("min({}, {})", left, right);
  if (is_pl(program, where)) return fmt::format("pl.min({}, {})", left, right);
  return fmt::format("{}.min({})", bracketed(left, kTightest, *where.source), right);
}

std::string spell_real(double value, double within, const Source& source) {
  for (int digits = 1; digits < 17; ++digits) {
    const double rounded = std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
    if (std::abs(rounded - value) > within * std::abs(value)) continue;
    value = rounded;
    break;
  }
  std::string text = fmt::format("{}", value);
  if (const std::size_t zero = text.find("e-0"); zero != Text::npos) text.erase(zero + 2, 1);
  if (text.find_first_of(".e") == Text::npos) text += ".0";
  return source.is_python() ? text : text + "f";
}

bool is_pl(const Program& program, const Statement& where) {
  return where.source->is_python() && program.is_kernel(where) && contains(where.source->text(), "language as pl");
}

std::string library(const Program& program, const Statement& where) {
  const Text text = where.source->text();
  if (!where.source->is_python()) return contains(text, "using namespace AscendC") ? "" : "AscendC::";
  if (program.is_kernel(where)) return is_pl(program, where) ? "pl." : "pypto.";
  return contains(where.text, "np.") || !contains(text, "import torch") ? "np." : "torch.";
}

std::string fresh_name(Text wanted, const Source& source) {
  std::string name(wanted);
  for (int count = 2; std::ranges::count(source.words().all(), name) > 0; ++count)
    name = fmt::format("{}{}", wanted, count);
  return name;
}

}  // namespace tileprobe::repair
