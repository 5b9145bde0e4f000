#include "repair/syntax/words.h"

#include <algorithm>

#include "toolchain/lexer.h"

namespace tileprobe::repair {
namespace {

constexpr Text kCppOperators = "<<< >>> <<= >>= << >> <= >= == != += -= *= /= %= &= |= ^= && || ++ --";
constexpr Text kPythonOperators = "//= **= <<= >>= // ** << >> <= >= == != += -= *= /= %= &= |= ^= @= -> :=";
constexpr std::size_t kLongestTemplate = 40;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0; }
bool starts_number(Text text) {
  return !text.empty() && (is_digit(text[0]) || (text.size() > 1 && text[0] == '.' && is_digit(text[1])));
}

std::size_t operator_length(Text rest, Text operators) {
  for (const std::size_t length : {3U, 2U}) {
    if (rest.size() >= length && is_among(rest.substr(0, length), operators)) return length;
  }
  return 1;
}

/// The `>` of a `<` that can only open a template's arguments, or 0.
std::size_t template_end(const Tokens& tokens, std::size_t open) {
  if (tokens[open] != "<" || !tokens.is_word(open - 1) || tokens[open + 1] == "<") return 0;
  int depth = 0;
  for (std::size_t at = open; at < open + kLongestTemplate; ++at) {
    if (tokens[at] == "<") {
      ++depth;
    } else if (tokens[at] == ">") {
      if (--depth == 0) return at;
    } else if (!tokens.is_word(at) && !starts_number(tokens[at]) && !is_among(tokens[at], ":: , *")) {
      break;
    }
  }
  return 0;
}

std::size_t python_string_length(Text rest) {
  const bool is_long = rest.size() >= 3 && rest[1] == rest[0] && rest[2] == rest[0];
  const Text quote = rest.substr(0, is_long ? 3 : 1);
  for (std::size_t at = quote.size(); at < rest.size(); at += rest[at] == '\\' ? 2 : 1) {
    if (rest.substr(at).starts_with(quote)) return at + quote.size();
    if (!is_long && rest[at] == '\n') return at;
  }
  return rest.size();
}

std::size_t python_word_length(Text rest) {
  if (rest[0] == '"' || rest[0] == '\'') return python_string_length(rest);
  const bool is_number = starts_number(rest);
  if (!is_number && !is_letter(rest[0])) return operator_length(rest, kPythonOperators);
  std::size_t at = 1;
  for (; at < rest.size(); ++at) {
    const bool is_sign = (rest[at] == '-' || rest[at] == '+') && (rest[at - 1] == 'e' || rest[at - 1] == 'E');
    if (!is_letter(rest[at]) && !is_digit(rest[at]) && !(is_number && (is_sign || rest[at] == '.'))) break;
  }
  return at;
}

}  // namespace

bool is_among(Text word, Text list) {
  if (word.empty() || contains(word, " ")) return false;
  for (std::size_t at = list.find(word); at != Text::npos; at = list.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

Words::Words(Text text, Language language) : text_(text), language_(language) {
  language == Language::cpp ? read_cpp() : read_python();
  partners_.resize(size(), kNone);
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < size(); ++at) {
    if (is_among(words_[at], "( [ { <<<")) {
      open.push_back(at);
    } else if (is_among(words_[at], ") ] } >>>") && !open.empty()) {
      partners_[at] = open.back();
      partners_[open.back()] = at;
      open.pop_back();
    }
  }
}

void Words::read_cpp() {
  const Tokens tokens(text_);
  std::vector<std::pair<std::size_t, std::size_t>> templates;  // The word that opens each, and the token that ends it.
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    Text word = tokens[at];
    partners_.push_back(kNone);
    if (const std::size_t end = template_end(tokens, at)) {
      templates.emplace_back(size(), end);
    } else if (!templates.empty() && templates.back().second == at) {
      partners_.back() = templates.back().first;
      partners_[templates.back().first] = size();
      templates.pop_back();
    } else if (word.size() == 1) {
      const Text rest = text_.substr(tokens.offset(at));
      word = rest.substr(0, operator_length(rest, kCppOperators));
      at += word.size() - 1;
    }
    words_.push_back(word);
  }
}

void Words::read_python() {
  int depth = 0;
  const auto end_line = [&] {
    if (!words_.empty() && !words_.back().empty()) words_.push_back(words_.back().substr(words_.back().size()));
  };
  for (Text rest = text_.substr(text_.starts_with("\xEF\xBB\xBF") ? 3 : 0); !rest.empty();) {
    std::size_t length = 1;
    if (rest[0] == '#') {
      length = rest.find('\n');
    } else if (rest[0] == '\\') {
      length = rest.starts_with("\\\r\n") ? 3 : 2;
    } else if (rest[0] == '\n') {
      if (depth <= 0) end_line();
    } else if (static_cast<unsigned char>(rest[0]) > ' ') {
      length = python_word_length(rest);
      words_.push_back(rest.substr(0, length));
      depth += int{is_among(words_.back(), "( [ {")} - int{is_among(words_.back(), ") ] }")};
    }
    rest.remove_prefix(std::min(length, rest.size()));
  }
  end_line();
}

Text Words::text(std::size_t first, std::size_t end) const {
  end = std::min(end, size());
  if (first < end) return through(words_[first], words_[end - 1]);
  return first < size() ? words_[first].substr(0, 0) : text_.substr(text_.size());
}

bool Words::is_name(std::size_t at) const { return !(*this)[at].empty() && is_letter(words_[at][0]); }

bool Words::is_number(std::size_t at) const { return starts_number((*this)[at]); }

std::size_t Words::find(Text list, std::size_t first, std::size_t end) const {
  while (first < end && !is_among((*this)[first], list)) first = step_over(first);
  return std::min(first, end);
}

}  // namespace tileprobe::repair
