#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tileprobe::ir {

struct Token {
  enum class Kind : std::uint8_t { word, string, integer, real, label, sign, line_end, end };

  Kind kind = Kind::end;
  std::string_view source;  ///< As it is written.
  std::string text;         ///< Of a word or a string; of a label, the name that it gives.
};

/// Cuts the text form into tokens, and passes over comments. Its refusals leave the line to the caller.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : rest_(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0)) {}

  /// The line of the token that was last looked at.
  [[nodiscard]] std::size_t line() const { return line_; }

  const Token& peek();
  [[nodiscard]] bool sees(Token::Kind kind) { return peek().kind == kind; }
  [[nodiscard]] bool sees(std::string_view source) { return peek().source == source; }
  /// Whether this character comes straight after the next token.
  [[nodiscard]] bool is_followed_by(char c);

  /// Takes the next token if it is this word or sign.
  bool accept(std::string_view source);
  void expect(std::string_view source);
  Token take(Token::Kind kind, std::string_view wanted);
  /// A word or a string.
  std::string take_text(std::string_view wanted);
  std::int64_t take_integer(std::string_view wanted);
  void skip_line_ends();

  [[noreturn]] void refuse_token(std::string_view wanted);

 private:
  Token::Kind scan();
  Token::Kind scan_number();
  void scan_label();
  void scan_string();
  std::string_view scan_while(bool (*belongs)(char));

  std::string_view rest_;
  Token next_;
  bool has_next_ = false;
  std::size_t line_ = 1;
};

}  // namespace tileprobe::ir
