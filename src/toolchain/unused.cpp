#include "toolchain/unused.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "toolchain/lexer.h"

namespace tileprobe {
namespace {

/// One declaration in a namespace, in tokens.
struct Droppable {
  std::string_view name;  ///< Empty if it can be used without one, as an operator or a plain enum can. Then it stays.
  std::size_t first = 0;
  std::size_t end = 0;
};

std::size_t after_template_head(const Tokens& tokens, std::size_t at) {
  if (tokens[at] != "template") return at;
  int depth = 0;
  do {
    at = tokens.step_over(at);
    if (tokens[at] == "<") ++depth;
    if (tokens[at] == ">") --depth;
  } while (depth > 0 && at < tokens.size());
  return at + 1;
}

Droppable declaration_at(const Tokens& tokens, std::size_t first) {
  Droppable found{.first = first};
  std::size_t at = after_template_head(tokens, first);
  const bool is_nameless = tokens[at] == "extern" || (tokens[at] == "enum" && tokens[at + 1] != "class");
  std::size_t name = tokens[at] == "struct" || tokens[at] == "class" ? at + 1 : Tokens::kNone;
  for (; at < tokens.size(); at = tokens.step_over(at)) {
    const std::string_view token = tokens[at];
    if (name == Tokens::kNone && token.size() == 1 && std::string_view("(={:;").find(token[0]) != token.npos)
      name = at - 1;
    if (token == ";" || (token == "{" && tokens[tokens.step_over(at)] != ";")) break;
  }
  found.end = std::min(tokens.step_over(at), tokens.size());
  if (!is_nameless && tokens.is_word(name) && tokens[name] != "operator") found.name = tokens[name];
  return found;
}

/// Line breaks stay, and so do the line markers among them.
void append_only_lines(std::string& result, std::string_view text) {
  for (std::size_t at = 0; (at = text.find('\n', at)) != text.npos;) {
    const std::size_t end =
        text.substr(at).starts_with("\n#") ? std::min(text.find('\n', at + 1), text.size()) : at + 1;
    result += text.substr(at, end - at);
    at = end;
  }
}

}  // namespace

std::string without_unused_library(std::string_view preprocessed, const std::string& own_headers) {
  const Tokens tokens(preprocessed);
  const auto files_under = [&](const std::string& folder) {
    std::vector<bool> found;
    for (const std::string& file : tokens.files()) found.push_back(file.starts_with(folder));
    return found;
  };
  const std::vector<bool> is_library = files_under(own_headers + "/tileprobe/library/");
  const std::vector<bool> is_cube = files_under(own_headers + "/tileprobe/cube/");
  const std::vector<bool> is_ours = files_under(own_headers + "/");

  std::vector<Droppable> declarations;
  std::unordered_map<std::string_view, bool> is_used;
  const auto note_use = [&](std::size_t at) {
    if (const auto name = is_used.find(tokens[at]); name != is_used.end()) name->second = true;
  };
  for (std::size_t at = 0; at < tokens.size();) {
    const std::uint32_t file = tokens.file(at);
    if (!(is_library[file] || is_cube[file]) || tokens[at] == "}") {
      // Our other headers need only what came before them. Many declare overloads of what comes later.
      if (is_ours[file]) note_use(at);
      ++at;
    } else if (tokens[at] == "namespace") {
      while (at < tokens.size() && tokens[at++] != "{") continue;
    } else {
      const Droppable& found = declarations.emplace_back(declaration_at(tokens, at));
      is_used.try_emplace(found.name, found.name.empty());
      at = found.end;
    }
  }
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens.is_word(at) && !is_ours[tokens.file(at)]) note_use(at);
  }
  // A declaration names only those before it.
  std::vector<const Droppable*> unused;
  for (auto each = declarations.rbegin(); each != declarations.rend(); ++each) {
    if (!is_used[each->name]) {
      unused.push_back(&*each);
      continue;
    }
    for (std::size_t at = each->first; at < each->end; ++at) note_use(at);
  }

  std::string result;
  std::size_t copied = 0;
  for (auto each = unused.rbegin(); each != unused.rend(); ++each) {
    const std::size_t begin = tokens.offset((*each)->first);
    result += preprocessed.substr(copied, begin - copied);
    copied = tokens.offset((*each)->end - 1) + 1;
    append_only_lines(result, preprocessed.substr(begin, copied - begin));
  }
  return result += preprocessed.substr(copied);
}

}  // namespace tileprobe
