#include "toolchain/rewrite_stubs.h"

#include <algorithm>
#include <optional>
#include <set>

#include <fmt/core.h>

#include "base/file.h"
#include "toolchain/rewrite.h"

namespace tileprobe {
namespace {

constexpr std::string_view kStubPrefix = "aclrtlaunch_";

// Where the declaration begins of which this is the name, if it is one with no body.
std::optional<std::size_t> start_of_prototype(const Tokens& tokens, std::size_t name) {
  const std::string_view result = tokens[name - 1];
  const bool has_result = result == "void" || result == "uint32_t" || result == "int" || result == "aclError";
  if (!has_result || tokens[name + 1] != "(" || tokens[tokens.step_over(name + 1)] != ";") return std::nullopt;
  std::size_t first = name - 1;
  while (tokens.is_word(first - 1) || tokens[first - 1] == "\"C\"") --first;
  for (std::size_t at = first; at < name; ++at) {
    if (tokens[at] == "__global__") return std::nullopt;
  }
  return first;
}

// Whether the parameters begin as (uint32_t blocks, void* l2, aclrtStream stream).
bool takes_launch_configuration(const Tokens& tokens, std::size_t open) {
  std::size_t second = open + 1;
  while (second < tokens.partner(open) && tokens[second - 1] != ",") ++second;
  return tokens[open + 1].find("int") != std::string_view::npos && tokens[second] == "void" &&
         tokens[second + 1] == "*";
}

// Whether the first parenthesis after a `__global__`, but for those of attributes, follows this name.
bool marks_as_kernel(const Tokens& tokens, std::string_view name) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != "__global__") continue;
    while (at < tokens.size() && (tokens[at + 1] != "(" || tokens[at].ends_with("__"))) at = tokens.step_over(at);
    if (tokens[at] == name) return true;
  }
  return false;
}

std::string stub_of(std::string_view kernel, std::string_view form) {
  std::string letters;
  for (const char letter : kernel) letters += fmt::format("{}'{}'", letters.empty() ? "" : ",", letter);
  return fmt::format("::tileprobe::glue::Stub<{}>::{}", letters, form);
}

}  // namespace

std::string with_launch_stubs(std::string text, std::span<const std::filesystem::path> sources) {
  if (sources.size() < 2 && text.find(kStubPrefix) == text.npos) return text;
  const Tokens tokens(text);
  const auto is_kernel_elsewhere = [&](std::string_view name) {
    return !marks_as_kernel(tokens, name) && std::ranges::any_of(sources, [&](const std::filesystem::path& source) {
      const std::string code = read_file(source);
      return code.find(name) != code.npos && marks_as_kernel(Tokens(code), name);
    });
  };
  Edits edits(tokens);
  std::set<std::string_view> direct;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view name = tokens[at];
    const bool is_generated = name.starts_with(kStubPrefix);
    if (const auto first = start_of_prototype(tokens, at)) {
      if (!is_generated && !(takes_launch_configuration(tokens, at + 1) && is_kernel_elsewhere(name))) continue;
      if (!is_generated) direct.insert(name);
      at = tokens.partner(at + 1);
      edits.erase(*first, at + 1);
    } else if (is_generated || (direct.contains(name) && tokens[at - 1] != "." && tokens[at - 1] != "->")) {
      edits.erase(std::min(start_of_name(tokens, at), at), at + 1);
      edits.insert_after(
          at, is_generated ? stub_of(name.substr(kStubPrefix.size()), "on_stream") : stub_of(name, "direct"));
    }
  }
  return edits.apply();
}

}  // namespace tileprobe
