#include "repair/syntax/source.h"

namespace tileprobe::repair {
namespace {

class PythonReader {
 public:
  PythonReader(Text text, const Words& words) : text_(text), words_(words) {
    for (std::size_t first = 0, at = 0; at < words.size(); ++at) {
      if (!words[at].empty()) continue;
      const auto offset = static_cast<std::size_t>(words[first].data() - text.data());
      lines_.push_back({first, at, first == 0 ? 0 : offset - (text.rfind('\n', offset) + 1)});
      first = at + 1;
    }
  }

  Outline read() && {
    std::vector<Block> open{{0, text_, nullptr}};
    bool is_jitted = false;
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      const auto [first, end, indent] = lines_[i];
      while (open.size() > 1 && indent <= open.back().indent) open.pop_back();
      Statement like{.text = words_.text(first, end), .scope = open.back().text, .function = open.back().function};
      if (words_[first] == "@") {
        is_jitted = is_jitted || words_.find("jit function", first, end) < end;
      } else if (is_among(words_[first], "def class for while if elif else with try except finally")) {
        like.scope = block_from(i);
        if (words_[first] == "def") like.function = read_function(first, like.scope, is_jitted);
        read_head(first, words_.find(":", first, end), like);
        open.push_back({indent, like.scope, like.function});
        is_jitted = false;
      } else {
        read_simple(first, end, like);
      }
    }
    return std::move(outline_);
  }

 private:
  struct Line {
    std::size_t first, end, indent;
  };
  struct Block {
    std::size_t indent;
    Text text;
    const Function* function;
  };

  [[nodiscard]] Text block_from(std::size_t head) const {
    std::size_t last = head;
    while (last + 1 < lines_.size() && lines_[last + 1].indent > lines_[head].indent) ++last;
    return words_.text(lines_[head].first, lines_[last].end);
  }

  const Function* read_function(std::size_t def, Text text, bool is_jitted) {
    Function& function = outline_.functions.emplace_back(words_[def + 1], text);
    function.is_entry = function.is_kernel = is_jitted;
    const std::size_t close = words_.step_over(def + 2) - 1;
    for (std::size_t from = def + 3; from < close; from = words_.find(",", from, close) + 1) {
      if (!words_.is_name(from) || words_[from] == "self") continue;
      function.parameters.push_back({words_[from], words_.text(from + 2, words_.find(", =", from, close))});
    }
    return &function;
  }

  void read_head(std::size_t first, std::size_t colon, Statement like) {
    if (words_[first] == "for") {
      const std::size_t in = words_.find("in", first, colon);
      like.role = Role::start;
      like.target = parse_expression(words_, first + 1, words_.find(",", first, in));
      like.value = parse_expression(words_, in + 1, colon);
      outline_.statements.push_back(std::move(like));
    } else if (is_among(words_[first], "while if elif")) {
      like.role = words_[first] == "while" ? Role::condition : Role::branch;
      outline_.add(like, words_, first + 1, colon);
    }
  }

  void read_simple(std::size_t first, std::size_t end, Statement like) {
    if (is_among(words_[first], "import from pass break continue global nonlocal del raise")) return;
    if (words_[first] == "return") like.role = Role::result;
    if (is_among(words_[first], "return assert")) {
      ++first;
    } else if (const std::size_t sign = words_.find("=", first, end); words_[first + 1] == ":" && sign < end) {
      like.target = parse_expression(words_, first, first + 1);
      like.assignment = words_[sign];
      first = sign + 1;
    }
    outline_.add(like, words_, first, end);
  }

  Text text_;
  const Words& words_;
  std::vector<Line> lines_;
  Outline outline_;
};

}  // namespace

Outline outline_python(Text text, const Words& words) { return PythonReader(text, words).read(); }

}  // namespace tileprobe::repair
