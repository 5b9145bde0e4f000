#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "trace/finding.h"

namespace tileprobe {

struct Token {
  enum class Kind : std::uint8_t { word, literal, punctuation };

  std::string_view text;
  int line = 0;
  std::uint32_t file = 0;
  Kind kind = Kind::punctuation;
};

/// C++ text, preprocessed or not, as tokens that point into it. Comments and directives give none, and line markers
/// say where the tokens came from. Punctuation comes one character at a time, but for `::`, `->` and `...`.
/// Any bytes are accepted.
class Tokens {
 public:
  static constexpr std::size_t kNone = SIZE_MAX;

  explicit Tokens(std::string_view text, std::string file = {});

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] std::size_t size() const { return tokens_.size(); }

  /// Empty outside the text, so that a parser may look ahead and behind freely.
  [[nodiscard]] std::string_view operator[](std::size_t at) const { return at < size() ? tokens_[at].text : ""; }
  [[nodiscard]] bool is_word(std::size_t at) const { return at < size() && tokens_[at].kind == Token::Kind::word; }
  [[nodiscard]] bool opens(std::size_t at) const;
  [[nodiscard]] bool closes(std::size_t at) const;

  /// The other end of a `()`, `[]` or `{}` pair, or kNone.
  [[nodiscard]] std::size_t partner(std::size_t at) const { return at < size() ? partners_[at] : kNone; }

  /// The next token at the same depth of brackets; `size()` after a bracket that is never closed.
  [[nodiscard]] std::size_t step_over(std::size_t at) const;

  [[nodiscard]] std::size_t offset(std::size_t at) const { return tokens_.at(at).text.data() - text_.data(); }
  [[nodiscard]] int line(std::size_t at) const { return tokens_.at(at).line; }
  /// Its place in `files`.
  [[nodiscard]] std::uint32_t file(std::size_t at) const { return tokens_.at(at).file; }
  [[nodiscard]] Location location(std::size_t at) const;
  /// Every file that a line marker names.
  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }

  /// The tokens from `first` up to, but not including, `end`, on one line.
  [[nodiscard]] std::string spell(std::size_t first, std::size_t end) const;

 private:
  void pair_brackets();

  std::string_view text_;
  std::vector<Token> tokens_;
  std::vector<std::size_t> partners_;
  std::vector<std::string> files_;
};

}  // namespace tileprobe
