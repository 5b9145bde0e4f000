#include "toolchain/outline.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/file.h"
#include "toolchain/lexer.h"

namespace tileprobe {
namespace {

// Statements nested deeper than this without braces are cut short.
constexpr int kDeepestNesting = 256;

bool has_condition(std::string_view word) { return word == "for" || word == "while" || word == "switch"; }

// The token after the statement that starts at `first`.
std::size_t end_of_statement(const Tokens& tokens, std::size_t first, int depth = 0) {
  if (depth > kDeepestNesting) return first;
  if (tokens[first] == "{") return tokens.step_over(first);
  if (has_condition(tokens[first])) return end_of_statement(tokens, tokens.step_over(first + 1), depth + 1);
  if (tokens[first] == "if") {
    const std::size_t condition = first + (tokens[first + 1] == "constexpr" ? 2 : 1);
    const std::size_t end = end_of_statement(tokens, tokens.step_over(condition), depth + 1);
    return tokens[end] == "else" ? end_of_statement(tokens, end + 1, depth + 1) : end;
  }
  std::size_t at = tokens[first] == "do" ? end_of_statement(tokens, first + 1, depth + 1) : first;
  while (at < tokens.size() && tokens[at] != ";" && !tokens.closes(at)) at = tokens.step_over(at);
  return tokens[at] == ";" ? at + 1 : at;
}

// Empty if the file cannot be read.
std::string text_around(const Location& line) try { return read_file(line.file); } catch (const InputError&) {
  return {};
}

}  // namespace

std::optional<Location> member_assignment(const Location& call, std::string_view member) {
  const std::string text = text_around(call);
  const Tokens tokens(text);
  std::size_t end = 0;
  while (end < tokens.size() && (tokens.line(end) < call.line || tokens[end] != ";")) ++end;
  if (end < 3 || tokens[end - 1] != ")" || !tokens.is_word(end - 2)) return std::nullopt;
  const std::string_view variable = tokens[end - 2];
  std::optional<Location> found;
  for (std::size_t at = end - 2; at-- > 0;) {
    if (tokens[at] != variable) continue;
    const bool is_declaration = tokens.is_word(at - 1) || tokens[at - 1] == ">" || tokens[at - 1] == "&";
    if (tokens[at + 1] != "." && (is_declaration || found)) break;
    if (tokens[at + 1] != "." || tokens[at + 2] != member || tokens[at + 3] != "=") continue;
    if (found) return std::nullopt;
    found = Location{call.file, tokens.line(at)};
  }
  return found;
}

std::optional<Location> enclosing_loop(const Location& line) {
  const std::string text = text_around(line);
  const Tokens tokens(text);
  std::optional<Location> innermost;
  std::set<std::size_t> tails;  // The `while` of a `do` starts no loop.
  for (std::size_t at = 0; at < tokens.size() && tokens.line(at) <= line.line; ++at) {
    if (tokens[at] == "do") {
      tails.insert(end_of_statement(tokens, at + 1));
    } else if (tokens[at] != "for" && (tokens[at] != "while" || tails.contains(at))) {
      continue;
    }
    const std::size_t last = std::min(end_of_statement(tokens, at), tokens.size()) - 1;
    if (tokens.line(last) >= line.line) innermost = Location{line.file, tokens.line(at)};
  }
  return innermost;
}

}  // namespace tileprobe
