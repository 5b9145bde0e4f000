#include "toolchain/lexer.h"

#include <algorithm>
#include <charconv>

#include "trace/user_code.h"

namespace tileprobe {
namespace {

constexpr std::string_view kOpening = "([{";
constexpr std::string_view kClosing = ")]}";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_octal(char c) { return c >= '0' && c <= '7'; }

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || (c & 0x80) != 0;
}

bool is_raw_prefix(std::string_view word) {
  return word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R";
}

// The file name of a line marker, from after its opening quote. clang writes bytes above 127 in octal.
std::string unescape(std::string_view text) {
  std::string name;
  for (std::size_t i = 0; i < text.size() && text[i] != '"'; ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      name += text[i];
    } else if (i + 3 < text.size() && is_octal(text[i + 1]) && is_octal(text[i + 2]) && is_octal(text[i + 3])) {
      name += static_cast<char>((text[i + 1] - '0') * 64 + (text[i + 2] - '0') * 8 + (text[i + 3] - '0'));
      i += 3;
    } else {
      name += text[++i];
    }
  }
  return name;
}

class Scanner {
 public:
  Scanner(std::string_view text, std::vector<std::string>& files) : text_(text), files_(files) {
    if (ahead("\xEF\xBB\xBF")) at_ = 3;
  }

  std::vector<Token> scan() {
    std::vector<Token> tokens;
    while (at_ < text_.size()) {
      if (skip_blank()) continue;
      if (peek() == '#' && starts_line_) {
        skip_directive();
        continue;
      }
      const std::size_t start = at_;
      const Token::Kind kind = skip_token();
      at_ = std::min(at_, text_.size());
      tokens.push_back({text_.substr(start, at_ - start), line_at(start), file(), kind});
      starts_line_ = false;
    }
    return tokens;
  }

 private:
  [[nodiscard]] char peek(std::size_t by = 0) const { return at_ + by < text_.size() ? text_[at_ + by] : '\n'; }
  [[nodiscard]] bool ahead(std::string_view what) const { return text_.substr(at_).starts_with(what); }
  [[nodiscard]] std::uint32_t file() const { return static_cast<std::uint32_t>(files_.size() - 1); }

  int line_at(std::size_t offset) {
    line_ += std::count(text_.begin() + counted_, text_.begin() + offset, '\n');
    counted_ = offset;
    return static_cast<int>(std::min<std::int64_t>(line_, INT32_MAX));
  }

  void skip_past(std::string_view end, std::size_t from) {
    const std::size_t found = text_.find(end, from);
    at_ = found == text_.npos ? text_.size() : found + end.size();
  }

  bool skip_continuation() {
    if (peek() != '\\') return false;
    const std::size_t length = ahead("\\\n") ? 2 : ahead("\\\r\n") ? 3 : 0;
    at_ += length;
    return length != 0;
  }

  bool skip_comment() {
    if (peek() != '/') return false;
    if (peek(1) == '*') {
      skip_past("*/", at_ + 2);
      return true;
    }
    if (peek(1) != '/') return false;
    while (peek() != '\n') at_ += skip_continuation() ? 0 : 1;
    return true;
  }

  bool skip_blank() {
    if (static_cast<unsigned char>(peek()) > ' ') return skip_continuation() || skip_comment();
    if (peek() == '\n') starts_line_ = true;
    ++at_;
    return true;
  }

  void skip_directive() {
    const std::size_t start = at_;
    while (peek() != '\n') {
      if (skip_continuation() || skip_comment()) continue;
      if (peek() == '"') {
        skip_quoted();
      } else {
        ++at_;
      }
    }
    at_ = std::min(at_, text_.size());
    follow_marker(text_.substr(start, at_ - start));
  }

  // # 12 "kernel.cpp" 2
  void follow_marker(std::string_view directive) {
    int line = 0;
    const std::size_t quote = directive.find('"');
    if (!directive.starts_with("# ") || quote == directive.npos) return;
    if (std::from_chars(directive.data() + 2, directive.data() + quote, line).ec != std::errc()) return;
    files_.push_back(unescape(directive.substr(quote + 1)));
    line_ = std::int64_t{line} - 1;
    counted_ = at_;
  }

  // One that is never closed ends with its line.
  void skip_quoted() {
    const char quote = text_[at_++];
    while (peek() != quote && peek() != '\n') {
      if (!skip_continuation()) at_ += peek() == '\\' ? 2 : 1;
    }
    if (peek() == quote) ++at_;
  }

  void skip_raw_string() {
    constexpr std::size_t kLongestDelimiter = 16;
    const std::string_view head = text_.substr(at_ + 1, kLongestDelimiter + 1);
    const std::size_t length = head.find('(');
    if (length == head.npos) return skip_quoted();
    skip_past(std::string(")").append(head.substr(0, length)).append("\""), at_ + length + 2);
  }

  // Preprocessors write letters outside ASCII as \U00004e2d.
  [[nodiscard]] bool in_word() const {
    return is_letter(peek()) || is_digit(peek()) || (peek() == '\\' && (peek(1) == 'u' || peek(1) == 'U'));
  }

  void skip_number() {
    for (char last = text_[at_++];; last = text_[at_++]) {
      const bool sign = (peek() == '+' || peek() == '-') && std::string_view("eEpP").find(last) != text_.npos;
      const bool separator = peek() == '\'' && (is_digit(peek(1)) || is_letter(peek(1)));
      if (!in_word() && peek() != '.' && !sign && !separator) return;
    }
  }

  Token::Kind skip_token() {
    const std::size_t start = at_;
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) {
      skip_number();
    } else if (peek() == '"' || peek() == '\'') {
      skip_quoted();
    } else if (in_word()) {
      while (in_word()) ++at_;
      if (peek() != '"' || !is_raw_prefix(text_.substr(start, at_ - start))) return Token::Kind::word;
      skip_raw_string();
    } else {
      at_ += ahead("...") ? 3 : ahead("::") || ahead("->") ? 2 : 1;
      return Token::Kind::punctuation;
    }
    return Token::Kind::literal;
  }

  std::string_view text_;
  std::vector<std::string>& files_;
  std::size_t at_ = 0;
  bool starts_line_ = true;
  std::int64_t line_ = 1;  ///< Of the offset `counted_`.
  std::size_t counted_ = 0;
};

}  // namespace

Tokens::Tokens(std::string_view text, std::string file) : text_(text), files_{std::move(file)} {
  tokens_ = Scanner(text, files_).scan();
  pair_brackets();
}

void Tokens::pair_brackets() {
  partners_.assign(size(), kNone);
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < size(); ++at) {
    if (opens(at)) open.push_back(at);
    if (!closes(at) || open.empty()) continue;
    if (kOpening.find((*this)[open.back()]) != kClosing.find((*this)[at])) continue;
    partners_[at] = open.back();
    partners_[open.back()] = at;
    open.pop_back();
  }
}

bool Tokens::opens(std::size_t at) const { return at < size() && kOpening.find((*this)[at][0]) != kOpening.npos; }
bool Tokens::closes(std::size_t at) const { return at < size() && kClosing.find((*this)[at][0]) != kClosing.npos; }

std::size_t Tokens::step_over(std::size_t at) const {
  if (!opens(at)) return at + 1;
  return partner(at) == kNone ? size() : partner(at) + 1;
}

Location Tokens::location(std::size_t at) const { return {tidy_path(files_[tokens_.at(at).file]), line(at)}; }

std::string Tokens::spell(std::size_t first, std::size_t end) const {
  std::string spelling;
  for (std::size_t at = first; at < end; ++at) {
    if (at != first && offset(at - 1) + (*this)[at - 1].size() != offset(at)) spelling += ' ';
    spelling += (*this)[at];
  }
  return spelling;
}

}  // namespace tileprobe
