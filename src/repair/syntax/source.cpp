#include "repair/syntax/source.h"

#include <algorithm>

namespace tileprobe::repair {
namespace {

void link(Expr& expr, const Expr* parent, const Statement& statement) {
  expr.parent = parent;
  expr.statement = &statement;
  for (Expr& part : expr.parts) link(part, &expr, statement);
}

}  // namespace

std::vector<const Expr*> Statement::nodes() const {
  std::vector<const Expr*> all = value.nodes();
  if (!target.is(Form::name)) std::ranges::copy(target.nodes(), std::back_inserter(all));
  return all;
}

void Outline::add(Statement like, const Words& words, std::size_t first, std::size_t end) {
  if (first >= end) return;
  const std::size_t sign = words.find("= += -= *= /= //= %= &= |= ^= <<= >>=", first, end);
  if (sign < end) {
    like.target = parse_expression(words, first, sign);
    like.assignment = words[sign];
    first = sign + 1;
  }
  like.value = parse_expression(words, first, end);
  const bool is_parallel =
      like.target.is(Form::list) && like.value.is(Form::list) && like.target.parts.size() == like.value.parts.size();
  if (!is_parallel) return statements.push_back(std::move(like));
  for (std::size_t i = 0; i < like.target.parts.size(); ++i) {
    Statement& one = statements.emplace_back(like);
    one.target = like.target.parts[i];
    one.value = like.value.parts[i];
  }
}

Source::Source(std::string path, std::string text)
    : path_(std::move(path)),
      text_(std::move(text)),
      words_(text_, path_.ends_with(".py") ? Language::python : Language::cpp),
      outline_(is_python() ? outline_python(text_, words_) : outline_cpp(text_, words_)) {
  for (Statement& statement : outline_.statements) {
    statement.source = this;
    link(statement.target, nullptr, statement);
    link(statement.value, nullptr, statement);
  }
  for (std::size_t at = 0; at < text_.size(); ++at) {
    if (text_[at] == '\n') line_starts_.push_back(at + 1);
  }
}

int Source::line_of(Text part) const {
  const auto offset = static_cast<std::size_t>(part.data() - text_.data());
  return static_cast<int>(std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin());
}

Text Source::lines_of(Text part) const {
  const std::size_t begin = line_starts_[line_of(part) - 1];
  const std::size_t last = line_of(part.substr(part.size()));
  return text().substr(begin, last < line_starts_.size() ? line_starts_[last] - begin : Text::npos);
}

Text Source::indent_of(Text part) const {
  const Text lines = lines_of(part);
  return lines.substr(0, lines.find_first_not_of(" \t"));
}

}  // namespace tileprobe::repair
