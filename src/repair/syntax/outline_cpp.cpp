#include <algorithm>

#include "repair/syntax/source.h"

namespace tileprobe::repair {
namespace {

constexpr int kDeepestBlock = 64;

class CppReader {
 public:
  explicit CppReader(const Words& words) : words_(words) {}

  Outline read(Text text) && {
    read_macros(text);
    read_block(0, words_.size(), {.scope = text}, 0);
    return std::move(outline_);
  }

 private:
  /// `#define TILE 256` is a constant like any other.
  void read_macros(Text text) {
    constexpr Text kDefine = "#define ";
    for (std::size_t at = text.find(kDefine); at != Text::npos; at = text.find(kDefine, at + 1)) {
      const Text line = text.substr(at, text.find('\n', at) - at);
      const Words words(line.substr(kDefine.size()), Language::cpp);
      if (words.size() < 2 || words[0].end() == words[1].begin()) continue;
      outline_.statements.push_back({.text = through(line, words[words.size() - 1]),
                                     .scope = text,
                                     .target = parse_expression(words, 0, 1),
                                     .assignment = "=",
                                     .value = parse_expression(words, 1, words.size())});
    }
  }

  void read_block(std::size_t at, std::size_t end, const Statement& around, int depth) {
    while (at < end && depth < kDeepestBlock) at = read_statement(at, end, around, depth + 1);
  }

  std::size_t read_braces(std::size_t open, Statement around, int depth) {
    const std::size_t end = words_.step_over(open);
    around.scope = words_.text(open, end);
    read_block(open + 1, end - 1, around, depth);
    return end;
  }

  /// Gives the word that follows it.
  std::size_t read_statement(std::size_t at, std::size_t end, const Statement& around, int depth) {
    if (words_[at] == "{") return read_braces(at, around, depth);
    if (words_[at] == "template") return words_.step_over(at + 1);
    if (is_among(words_[at], "; else do") || depth > kDeepestBlock) return at + 1;
    if (is_among(words_[at], "public private protected case default")) return words_.find(":", at, end) + 1;
    if (is_among(words_[at], "for while if switch")) return read_head(at, end, around, depth);

    const std::size_t stop = words_.find("; {", at, end);
    if (words_[stop] == "{" && around.function == nullptr && words_.find("= enum", at, stop) == stop) {
      if (words_.find("(", at, stop) < stop) return read_function(at, stop, depth);
      if (words_.find("class struct union namespace extern", at, stop) < stop) return read_braces(stop, around, depth);
    }
    const std::size_t last = words_.find(";", stop, end);
    Statement like = around;
    like.text = words_.text(at, std::min(last + 1, end));
    if (words_[at] == "return") {
      like.role = Role::result;
      outline_.add(like, words_, at + 1, last);
    } else if (!is_among(words_[at], "using typedef enum")) {
      read_simple(at, last, like);
    }
    return last + 1;
  }

  std::size_t read_head(std::size_t at, std::size_t end, const Statement& around, int depth) {
    const std::size_t open = words_[at + 1] == "constexpr" ? at + 2 : at + 1;
    // A macro may stand for the condition and its brackets, as in `if ASCEND_IS_AIC`.
    if (words_[open] != "(") return std::min(open + 1, end);
    const std::size_t close = words_.partner(open);
    if (close >= end) return end;
    const std::size_t first_added = outline_.statements.size();
    Statement like{.text = words_.text(at, close + 1), .function = around.function};
    if (words_[at] == "for") {
      std::size_t from = open + 1;
      for (const Role role : {Role::start, Role::condition, Role::step}) {
        const std::size_t to = words_.find(";", from, close);
        like.role = role;
        role == Role::start ? read_simple(from, to, like) : outline_.add(like, words_, from, to);
        from = to + 1;
      }
    } else {
      like.role = words_[at] == "while" ? Role::condition : Role::branch;
      outline_.add(like, words_, open + 1, close);
    }
    const std::size_t last_added = outline_.statements.size();
    const std::size_t next = read_statement(close + 1, end, around, depth + 1);
    for (std::size_t i = first_added; i < last_added; ++i) outline_.statements[i].scope = words_.text(at, next);
    return next;
  }

  std::size_t read_function(std::size_t at, std::size_t body, int depth) {
    std::size_t open = words_.find("(", at, body);
    while (words_[open - 1].starts_with("__") && open < body) open = words_.find("(", words_.step_over(open), body);
    if (open == at || open == body || !words_.opens(open)) return words_.step_over(body);
    const std::size_t close = words_.partner(open);
    Function& function = outline_.functions.emplace_back();
    function.name = words_[open - 1];
    function.text = words_.text(at, words_.step_over(body));
    function.is_entry = words_.find("__global__", at, open) < open;
    function.is_kernel = function.is_entry || words_.find("__aicore__", at, open) < open;
    for (std::size_t from = open + 1; from < close; from = words_.find(",", from, close) + 1) {
      const std::size_t to = words_.find(", = [", from, close);
      function.parameters.push_back({words_[to - 1], words_.text(from, to - 1)});
    }
    for (std::size_t mark = words_.find(":", close + 1, body); mark < body; mark = words_.find(",", mark + 1, body)) {
      if (!words_.opens(mark + 2)) continue;
      outline_.statements.push_back({.text = words_.text(mark + 1, words_.step_over(mark + 2)),
                                     .scope = function.text,
                                     .target = parse_expression(words_, mark + 1, mark + 2),
                                     .assignment = "=",
                                     .value = parse_expression(words_, mark + 3, words_.partner(mark + 2)),
                                     .function = &function});
    }
    return read_braces(body, {.function = &function}, depth);
  }

  /// The first name that some words declare, or `end`.
  [[nodiscard]] std::size_t declared_name(std::size_t first, std::size_t end) const {
    const std::size_t stop = words_.find("= ( { [ ,", first, end);
    if (stop < first + 2 || !words_.is_name(first) || !words_.is_name(stop - 1) || words_[stop - 2] == "::") return end;
    for (std::size_t at = first; at < stop; at = words_.step_over(at)) {
      if (!words_.is_name(at) && !words_.opens(at) && !is_among(words_[at], ":: * &")) return end;
    }
    return stop - 1;
  }

  void read_simple(std::size_t first, std::size_t end, Statement like) {
    const std::size_t first_name = declared_name(first, end);
    if (first_name == end) return outline_.add(like, words_, first, end);
    like.type = words_.text(first, first_name);
    for (std::size_t at = first_name; at < end; at = words_.find(",", at, end) + 1) {
      Statement& declared = outline_.statements.emplace_back(like);
      const std::size_t to = words_.find(",", at, end);
      const bool is_assigned = words_[at + 1] == "=";
      declared.target = parse_expression(words_, at, at + 1);
      if (is_assigned) declared.assignment = words_[at + 1];
      declared.value = parse_expression(words_, is_assigned ? at + 2 : at + 1, to);
      if (!is_assigned) declared.value.word = words_[first_name - 1];  // The constructor that takes the list.
    }
  }

  const Words& words_;
  Outline outline_;
};

}  // namespace

Outline outline_cpp(Text text, const Words& words) { return CppReader(words).read(text); }

}  // namespace tileprobe::repair
