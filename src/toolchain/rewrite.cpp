#include "toolchain/rewrite.h"

#include <algorithm>
#include <array>

namespace tileprobe {
namespace {

// Whether this word may stand before an expression without being part of it.
bool is_keyword(std::string_view word) {
  static constexpr auto kKeywords =
      std::to_array<std::string_view>({"return", "else", "do", "if", "for", "while", "switch", "constexpr", "void"});
  return std::ranges::find(kKeywords, word) != kKeywords.end();
}

bool is_name(const Tokens& tokens, std::size_t at) { return tokens.is_word(at) && !is_keyword(tokens[at]); }

std::size_t start_of_template_arguments(const Tokens& tokens, std::size_t last) {
  int depth = 0;
  for (std::size_t at = last; at < tokens.size() && tokens[at] != ";" && !tokens.opens(at); --at) {
    if (tokens.closes(at)) at = tokens.partner(at);
    if (at == Tokens::kNone) break;
    if (tokens[at] == ">") ++depth;
    if (tokens[at] != "<") continue;
    // `1 << 4` opens nothing.
    if (tokens[at - 1] == "<") {
      --at;
    } else if (--depth == 0) {
      return at;
    }
  }
  return Tokens::kNone;
}

// One link of a chain: `name`, `name<...>`, `name[...]`, `name(...)` or `(...)`.
std::size_t start_of_link(const Tokens& tokens, std::size_t last) {
  std::size_t at = last;
  while (tokens[at] == "]" || tokens[at] == ")") {
    const std::size_t open = tokens.partner(at);
    if (open == Tokens::kNone) return Tokens::kNone;
    at = open - 1;
    if (tokens[open] == "(" && !is_name(tokens, at) && tokens[at] != ">" && tokens[at] != "]") return open;
  }
  if (tokens[at] == ">") {
    const std::size_t open = start_of_template_arguments(tokens, at);
    if (open == Tokens::kNone) return Tokens::kNone;
    at = open - 1;
  }
  return is_name(tokens, at) ? at : Tokens::kNone;
}

}  // namespace

std::size_t start_of_name(const Tokens& tokens, std::size_t last) {
  for (std::size_t start = start_of_link(tokens, last); start != Tokens::kNone;) {
    const std::size_t joint = start - (tokens[start - 1] == "template" ? 2 : 1);
    if (tokens[joint] != "::" && tokens[joint] != "." && tokens[joint] != "->") return start;
    // In `if (ready) ::scale`, the name starts at its `::`.
    if (tokens[joint] == "::" && !is_name(tokens, joint - 1) && tokens[joint - 1] != ">") return joint;
    start = start_of_link(tokens, joint - 1);
  }
  return Tokens::kNone;
}

std::string without_core_marks(std::string preprocessed) {
  if (preprocessed.find("aicore]") == std::string::npos) return preprocessed;
  const Tokens tokens(preprocessed);
  Edits edits(tokens);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    // A subscript is never followed by a name.
    const bool starts_declaration = tokens.is_word(at + 2) || tokens[at + 2] == "~";
    if (tokens[at] == "aicore" && tokens[at + 1] == "]" && starts_declaration && tokens.partner(at + 1) < at)
      edits.erase(tokens.partner(at + 1), at + 2);
  }
  return edits.apply();
}

std::string rewrite(std::string_view preprocessed, std::string_view own_headers) {
  const Tokens tokens(preprocessed);
  Edits edits(tokens);
  rewrite_kernels(tokens, own_headers, edits);
  rewrite_launches(tokens, edits);
  return edits.apply();
}

}  // namespace tileprobe
