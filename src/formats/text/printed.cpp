#include "formats/text/printed.h"

#include <span>

#include "formats/characters.h"
#include "formats/limits.h"
#include "formats/wording.h"

namespace tileprobe::formats {
namespace {

constexpr std::string_view kOpeners = "[({";
constexpr std::string_view kClosers = "])}";

bool is_opener(std::string_view token) { return token.size() == 1 && contains(kOpeners, token[0]); }
bool is_closer(std::string_view token) { return token.size() == 1 && contains(kClosers, token[0]); }
bool is_punctuation(char c) { return contains("[](){},;", c); }

/// The `tensor` of tensor([1.]), or the `np.float32` of np.float32(1.0).
bool is_wrapper(std::string_view word) {
  if (word.empty() || !is_letter(word[0])) return false;
  word.remove_prefix(word.rfind('.') + 1);
  return is_one_of(word, {"tensor", "array", "matrix"}) || parse_dtype(word);
}

/// Words and single marks of punctuation, across lines. The empty token is the end.
class Tokens {
 public:
  Tokens(std::span<const Line> lines, std::size_t column) : lines_(lines), rest_(lines[0].text.substr(column)) {
    next();
  }

  [[nodiscard]] std::string_view peek() const { return token_; }
  [[nodiscard]] std::size_t line() const { return lines_[0].number; }

  std::string_view next() {
    const std::string_view passed = token_;
    for (rest_ = trim(rest_); rest_.empty() && lines_.size() > 1; rest_ = trim(lines_[0].text)) {
      lines_ = lines_.subspan(1);
    }
    const auto end = std::ranges::find_if(rest_, [](char c) { return is_space(c) || is_punctuation(c); });
    token_ = rest_.substr(0, std::max<std::size_t>(end - rest_.begin(), 1));
    rest_.remove_prefix(token_.size());
    return passed;
  }

  bool accept(std::string_view token) {
    if (token_ != token) return false;
    next();
    return true;
  }

 private:
  std::span<const Line> lines_;
  std::string_view rest_;
  std::string_view token_;
};

class PrintParser {
 public:
  PrintParser(Tokens tokens, Numbers& numbers) : tokens_(tokens), numbers_(numbers) {}

  Shape parse() {
    Shape shape = items("", 0);
    if (shape[0] == 1) shape.erase(shape.begin());
    return shape;
  }

 private:
  /// The shape of the items up to `closer`, which is passed too.
  Shape items(std::string_view closer, std::size_t depth) {
    const std::size_t opened = tokens_.line();
    Shape shape;
    std::int64_t count = 0;
    for (; !tokens_.accept(closer); ++count) {
      if (tokens_.peek().empty()) refuse_unclosed(opened);
      const std::size_t line = tokens_.line();
      const Shape next = item(depth);
      if (count > 0 && next != shape) {
        refuse("line {} has an item of shape {} after items of shape {}", line, to_string(next), to_string(shape));
      }
      shape = next;
      if (!tokens_.accept(",") && depth == 0) tokens_.accept(";");
    }
    shape.insert(shape.begin(), count);
    return shape;
  }

  Shape item(std::size_t depth) {
    const std::size_t line = tokens_.line();
    if (depth > 2 * kMaxRank) refuse("line {} nests deeper than the limit of {} axes", line, kMaxRank);
    const std::string_view token = tokens_.next();
    if (is_opener(token)) return items(kClosers.substr(kOpeners.find(token), 1), depth + 1);
    if (is_closer(token)) refuse("line {} has a {} that matches no opening bracket", line, excerpt(token));
    if (is_wrapper(token) && tokens_.accept("(")) {
      Shape shape = item(depth + 1);
      skip_keywords(line);
      return shape;
    }
    numbers_.add(token == "," ? "" : token, line);
    return {};
  }

  /// Passes the rest of a wrapper: `, device='npu:0', dtype=torch.float16)`.
  void skip_keywords(std::size_t opened) {
    if (tokens_.accept(",") && !contains(tokens_.peek(), '=')) refuse_word(tokens_.peek(), tokens_.line());
    for (std::size_t open = 1; open > 0;) {
      const std::string_view token = tokens_.next();
      if (token.empty()) refuse_unclosed(opened);
      if (is_opener(token)) ++open;
      if (is_closer(token)) --open;
    }
  }

  [[noreturn]] static void refuse_unclosed(std::size_t line) {
    refuse("a bracket on line {} is never closed, so the text is cut short", line);
  }

  Tokens tokens_;
  Numbers& numbers_;
};

/// Where an array begins on the first of these lines, after any label such as `out =`.
std::optional<std::size_t> array_column(std::span<const Line> lines) {
  const std::string_view text = lines[0].text;
  const std::size_t equals = text.find('=');
  // C declares `float out[4] = {`, while a print has its `dtype=` after the values.
  const bool declared = equals != std::string_view::npos && trim(text.substr(equals + 1)).starts_with('{');
  const std::size_t bracket = text.find_first_of(kOpeners, declared ? equals : 0);
  if (bracket == std::string_view::npos) return std::nullopt;
  const std::size_t column = bracket == 0 ? 0 : text.find_last_of(" \t=:", bracket - 1) + 1;
  if (column < bracket && !is_wrapper(text.substr(column, bracket - column))) return std::nullopt;
  if (states_shape(text.substr(0, column))) return std::nullopt;
  if (text.starts_with('[') && text.ends_with(']') && contains(text, ',')) return 0;  // Even if it begins with None.

  Tokens tokens(lines, column);
  for (std::size_t i = 0; i < 4 * kMaxRank && (is_opener(tokens.peek()) || is_wrapper(tokens.peek())); ++i) {
    tokens.next();
  }
  const std::string_view first = tokens.peek();
  return is_opener(first) || is_closer(first) || parse_number(first) ? std::optional(column) : std::nullopt;
}

bool ends_with_closer(std::string_view text) { return contains(kClosers, text[text.find_last_not_of(" \t\f\v,;")]); }

}  // namespace

std::optional<Shape> read_printed(const Lines& lines, Numbers& numbers) {
  const bool closed = ends_with_closer(lines.back().text);
  for (std::span<const Line> rest = lines; !rest.empty(); rest = rest.subspan(1)) {
    const std::optional<std::size_t> column = array_column(rest);
    // Without a bracket at the end, "Run (2)" is a title above a table, but "[1, 2" is an array cut short.
    if (column && (closed || (*column == 0 && !rest[0].text.starts_with('(')))) {
      return PrintParser(Tokens(rest, *column), numbers).parse();
    }
    if (is_mostly_numbers(rest[0]) && rest[0].text.find_first_of(kOpeners) == std::string_view::npos) break;
  }
  return std::nullopt;
}

}  // namespace tileprobe::formats
