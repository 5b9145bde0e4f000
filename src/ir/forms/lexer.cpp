#include "ir/forms/lexer.h"

#include <charconv>

#include "base/error.h"
#include "ir/forms/syntax.h"
#include "ir/spelling.h"

namespace tileprobe::ir {

const Token& Lexer::peek() {
  if (has_next_) return next_;
  if (next_.kind == Token::Kind::line_end) ++line_;
  scan_while([](char c) { return c == ' ' || c == '\t' || c == '\r'; });
  if (rest_.starts_with("//")) scan_while([](char c) { return c != '\n'; });
  const std::string_view start = rest_;
  next_.text.clear();
  next_.kind = scan();
  next_.source = start.substr(0, start.size() - rest_.size());
  has_next_ = true;
  return next_;
}

bool Lexer::is_followed_by(char c) {
  peek();
  return rest_.starts_with(c);
}

bool Lexer::accept(std::string_view source) {
  if (!sees(source)) return false;
  has_next_ = false;
  return true;
}

void Lexer::expect(std::string_view source) {
  if (!accept(source)) refuse_token(in_quotes(source));
}

Token Lexer::take(Token::Kind kind, std::string_view wanted) {
  if (!sees(kind)) refuse_token(wanted);
  has_next_ = false;
  return next_;
}

std::string Lexer::take_text(std::string_view wanted) {
  return take(sees(Token::Kind::word) ? Token::Kind::word : Token::Kind::string, wanted).text;
}

std::int64_t Lexer::take_integer(std::string_view wanted) {
  std::string digits = accept("-") ? "-" : "";
  digits += take(Token::Kind::integer, wanted).source;
  std::int64_t value = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc())
    refuse("{} does not fit in 64 bits", start_in_quotes(digits));
  return value;
}

void Lexer::skip_line_ends() {
  while (accept("\n")) continue;
}

void Lexer::refuse_token(std::string_view wanted) {
  if (sees(Token::Kind::end)) refuse("expected {}, but the text ends", wanted);
  if (sees(Token::Kind::line_end)) refuse("expected {}, but the line ends", wanted);
  refuse("expected {}, but found {}", wanted, start_in_quotes(next_.source));
}

Token::Kind Lexer::scan() {
  if (rest_.empty()) return Token::Kind::end;
  const char first = rest_[0];
  const char second = rest_.size() > 1 ? rest_[1] : '\0';
  if (is_decimal(first)) return scan_number();
  if (first == '"') {
    scan_string();
    return Token::Kind::string;
  }
  if (first == '%' && (continues_word(second) || second == '"')) {
    scan_label();
    return Token::Kind::label;
  }
  if (starts_word(first)) {
    next_.text = scan_while(continues_word);
    if (next_.text == "nan" && rest_.starts_with('(')) {
      rest_.remove_prefix(1);
      scan_while(continues_word);
      if (rest_.starts_with(')')) rest_.remove_prefix(1);
    }
    return is_word(next_.text) ? Token::Kind::word : Token::Kind::real;
  }
  const bool is_relation = second == '=' && std::string_view("=!<>").find(first) != std::string_view::npos;
  rest_.remove_prefix(is_relation ? 2 : 1);
  return first == '\n' ? Token::Kind::line_end : Token::Kind::sign;
}

Token::Kind Lexer::scan_number() {
  const auto is_part = [](char c) { return continues_word(c) || c == '.'; };
  const std::string_view number = scan_while(is_part);
  if ((number.ends_with('e') || number.ends_with('E')) && (rest_.starts_with('-') || rest_.starts_with('+'))) {
    rest_.remove_prefix(1);
    scan_while(is_part);
  }
  return std::ranges::all_of(number, is_decimal) ? Token::Kind::integer : Token::Kind::real;
}

void Lexer::scan_label() {
  rest_.remove_prefix(1);
  if (rest_[0] == '"') {
    scan_string();
  } else if (is_decimal(rest_[0])) {
    scan_while(is_decimal);
  } else {
    next_.text = scan_while(continues_word);
  }
  if (!rest_.starts_with('.')) return;
  rest_.remove_prefix(1);
  scan_while(is_decimal);
}

void Lexer::scan_string() {
  rest_.remove_prefix(1);
  while (true) {
    next_.text += scan_while([](char c) { return c != '"' && c != '\\' && c != '\n'; });
    if (rest_.starts_with('"')) return rest_.remove_prefix(1);
    if (rest_.size() < 2 || rest_[0] == '\n') refuse("a string has no closing quote");
    const std::string_view escape = rest_.substr(0, rest_[1] == 'x' ? 4 : 2);
    const char* end = escape.data() + escape.size();
    unsigned char byte = escape[1] == 'n' ? '\n' : escape[1];
    const bool is_known = escape.size() == 4 ? std::from_chars(&escape[2], end, byte, 16).ptr == end
                                             : escape[1] == 'n' || byte == '"' || byte == '\\';
    if (!is_known) refuse("a string has the unknown escape {}", in_quotes(escape));
    next_.text += static_cast<char>(byte);
    rest_.remove_prefix(escape.size());
  }
}

std::string_view Lexer::scan_while(bool (*belongs)(char)) {
  const std::string_view run = rest_.substr(0, std::ranges::find_if_not(rest_, belongs) - rest_.begin());
  rest_.remove_prefix(run.size());
  return run;
}

}  // namespace tileprobe::ir
