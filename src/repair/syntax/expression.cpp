#include "repair/syntax/expression.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

namespace tileprobe::repair {
namespace {

// Keeps the trees shallow enough for recursion. No longer expression is a place for a small edit.
constexpr std::size_t kLongestExpression = 400;

constexpr auto kOperatorsByPrecedence = std::to_array<Text>(
    {"|| or", "&& and", "== !=", "< <= > >=", "|", "^", "&", "<< >>", "+ -", "* / // % @", "", "**"});

Text last_name(Text type) { return type.substr(type.find_last_of(" :") + 1); }

class ExpressionParser {
 public:
  explicit ExpressionParser(const Words& words) : words_(words), is_python_(words.language() == Language::python) {}

  [[nodiscard]] Expr parse(std::size_t first, std::size_t end) const {
    Expr expr{.text = words_.text(first, end)};
    if (first >= end || end - first > kLongestExpression) return expr;
    const auto make = [&](Form form, Text word, std::vector<Expr> parts) {
      return Expr{.form = form, .text = expr.text, .word = word, .parts = std::move(parts)};
    };
    const auto find = [&](Text list) { return words_.find(list, first, end); };
    if (find("for lambda") < end) return expr;
    if (find(",") < end) return make(Form::list, {}, split(",", first, end));
    if (words_[first + 1] == "=" && first + 1 < end) return make(Form::keyword, words_[first], {parse(first + 2, end)});
    if (words_[first] == "." && words_[first + 2] == "=" && first + 2 < end)
      return make(Form::keyword, words_[first + 1], {parse(first + 3, end)});
    if (is_python_ && find(":") < end) return make(Form::slice, {}, split(":", first, end));
    if (const std::size_t ask = find(is_python_ ? "if" : "?"); ask < end) {
      const std::size_t other = words_.find(is_python_ ? "else" : ":", ask, end);
      Expr condition = parse(first, ask), chosen = parse(ask + 1, other);
      if (is_python_) std::swap(condition, chosen);
      return make(Form::choice, words_[ask], {std::move(condition), std::move(chosen), parse(other + 1, end)});
    }
    const std::size_t at = loosest_operator(first, end);
    const bool has_prefix = is_among(words_[first], "- + ! ~ * & ++ -- not");
    if (at < end && !(has_prefix && words_[at] == "**"))
      return make(Form::binary, words_[at], {parse(first, at), parse(at + 1, end)});
    if (has_prefix) return make(Form::unary, words_[first], {parse(first + 1, end)});
    if (is_among(words_[end - 1], "++ --")) return make(Form::unary, words_[end - 1], {parse(first, end - 1)});
    if (const std::size_t close = words_.partner(first); is_c_cast(first) && close + 1 < end) {
      expr = make(Form::cast, {}, {parse(close + 1, end)});
      expr.types = words_.text(first + 1, close);
      return expr;
    }
    if (words_.closes(end - 1) && words_.partner(end - 1) >= first) return bracketed(first, end);
    if (end - first == 1 && words_.is_number(first)) return make(Form::number, words_[first], {});
    if (!words_.is_name(end - 1)) return expr;
    if (end - first == 1 || words_[end - 2] == "::") return make(Form::name, words_[end - 1], {});
    if (is_among(words_[end - 2], ". ->")) return make(Form::member, words_[end - 1], {parse(first, end - 2)});
    return expr;
  }

 private:
  [[nodiscard]] std::vector<Expr> split(Text mark, std::size_t first, std::size_t end) const {
    std::vector<Expr> parts;
    while (first < end) {
      const std::size_t next = words_.find(mark, first, end);
      parts.push_back(parse(first, next));
      first = next + 1;
    }
    return parts;
  }

  [[nodiscard]] bool is_c_cast(std::size_t open) const {
    if (is_python_ || words_[open] != "(" || !words_.opens(open) || words_[open - 1] == "sizeof") return false;
    const std::size_t close = words_.partner(open);
    const Text last = words_[close - 1];
    return last == "*" || (close == open + 2 && (is_integer_type(last) || is_real_type(last)));
  }

  [[nodiscard]] std::size_t loosest_operator(std::size_t first, std::size_t end) const {
    std::size_t loosest = end;
    bool follows_operand = false;
    for (std::size_t at = first; at < end; at = words_.step_over(at)) {
      const int level = words_.opens(at) ? 0 : precedence(words_[at]);
      if (level > 0 && follows_operand && (loosest == end || level <= precedence(words_[loosest]))) loosest = at;
      follows_operand = level == 0 && (follows_operand || !is_c_cast(at));
    }
    return loosest;
  }

  [[nodiscard]] Expr bracketed(std::size_t first, std::size_t end) const {
    const std::size_t open = words_.partner(end - 1);
    Expr expr{.text = words_.text(first, end)};
    if (words_[open] == "<") {
      Expr named = parse(first, open);
      named.text = expr.text;
      named.types = words_.text(open + 1, end - 1);
      return named;
    }
    expr.parts = split(",", open + 1, end - 1);
    if (open == first) {
      const bool is_group = words_[open] == "(" && expr.parts.size() == 1 && words_[end - 2] != ",";
      expr.form = is_group ? Form::group : Form::list;
      return expr;
    }
    Expr head = parse(first, open);
    expr.word = head.word;
    expr.types = head.types;
    const bool names_type = is_integer_type(head.text) || is_real_type(head.text);
    if (expr.parts.size() == 1 && words_[open] == "(" && (names_type || head.word.ends_with("_cast"))) {
      expr.form = Form::cast;
      if (names_type) expr.types = head.text;
      return expr;
    }
    expr.form = is_among(words_[open], "( {") ? Form::call : Form::index;
    expr.parts.insert(expr.parts.begin(), std::move(head));
    return expr;
  }

  const Words& words_;
  bool is_python_;
};

}  // namespace

std::span<const Expr> Expr::arguments() const {
  return is(Form::call) || is(Form::index) ? std::span(parts).subspan(1) : std::span<const Expr>();
}

const Expr* Expr::argument(std::size_t position, Text keyword) const {
  const auto all = arguments();
  for (const Expr& each : all) {
    if (each.is(Form::keyword, keyword)) return &each.parts.front();
  }
  return position < all.size() && !all[position].is(Form::keyword) ? &all[position] : nullptr;
}

const Expr* Expr::object() const {
  return is(Form::call) && parts[0].is(Form::member) ? &parts[0].parts.front() : nullptr;
}

const Expr& Expr::bare() const { return is(Form::group) || is(Form::cast) ? parts[0].bare() : *this; }

const Expr& Expr::base() const { return is(Form::index) ? parts[0].base() : *this; }

std::vector<const Expr*> Expr::nodes() const {
  std::vector<const Expr*> all{this};
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const Expr& part : all[i]->parts) all.push_back(&part);
  }
  return all;
}

bool Expr::mentions(Text name) const {
  return ((is(Form::name) || is(Form::member)) && word == name) ||
         std::ranges::any_of(parts, [&](const Expr& part) { return part.mentions(name); });
}

std::optional<double> Expr::number() const {
  if (is(Form::unary, "-")) {
    const auto size = parts[0].number();
    return size ? std::optional(-*size) : std::nullopt;
  }
  if (!is(Form::number)) return std::nullopt;
  std::string digits(word);
  std::erase_if(digits, [](char c) { return c == '_' || c == '\''; });
  const bool is_hex = digits.starts_with("0x") || digits.starts_with("0X");
  double value = 0;
  const auto read = std::from_chars(digits.data() + (is_hex ? 2 : 0), digits.data() + digits.size(), value,
                                    is_hex ? std::chars_format::hex : std::chars_format::general);
  return read.ec == std::errc() ? std::optional(value) : std::nullopt;
}

Expr parse_expression(const Words& words, std::size_t first, std::size_t end) {
  return ExpressionParser(words).parse(first, end);
}

Expr parse_expression(Text text, Language language) {
  const Words words(text, language);
  return parse_expression(words, 0, words.size() - (language == Language::python && words.size() > 0 ? 1 : 0));
}

int precedence(Text word) {
  const auto* level = std::ranges::find_if(kOperatorsByPrecedence, [&](Text list) { return is_among(word, list); });
  return level == kOperatorsByPrecedence.end() ? 0 : static_cast<int>(level - kOperatorsByPrecedence.begin()) + 1;
}

int precedence(const Expr& expr) {
  if (expr.is(Form::binary)) return precedence(expr.word);
  if (expr.is(Form::unary) || (expr.is(Form::cast) && expr.word.empty())) return kPrefixPrecedence;
  return expr.is(Form::choice) ? 0 : kTightest;
}

bool is_integer_type(Text type) {
  return is_among(last_name(type),
                  "int unsigned long short size_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t");
}

bool is_real_type(Text type) { return is_among(last_name(type), "float double half bfloat16_t T"); }

}  // namespace tileprobe::repair
