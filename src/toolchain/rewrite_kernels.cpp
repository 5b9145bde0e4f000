#include <algorithm>
#include <array>
#include <optional>

#include <fmt/core.h>

#include "toolchain/compile_error.h"
#include "toolchain/kernel_cores.h"
#include "toolchain/rewrite.h"

namespace tileprobe {
namespace {

constexpr std::string_view kCubeMark = "enum { tileprobe_may_use_cubes };";

template <std::size_t N>
bool is_among(std::string_view word, const std::array<std::string_view, N>& words) {
  return std::ranges::find(words, word) != words.end();
}

bool is_qualifier(std::string_view word) {
  return is_among(word, std::to_array<std::string_view>({"const", "volatile", "__restrict", "struct", "class", "union",
                                                         "enum", "typename", "register"}));
}

bool is_builtin_type(std::string_view word) {
  return is_among(word, std::to_array<std::string_view>({"void", "bool", "char", "short", "int", "long", "signed",
                                                         "unsigned", "float", "double", "__int128"}));
}

// `__attribute__((...))`, `__mix__(1, 2)`, `__restrict__` and their like, which name nothing.
bool is_attribute(std::string_view word) { return word.starts_with("__") && word.ends_with("__"); }

void append(std::string& list, std::string_view item) { (list += list.empty() ? "" : ", ") += item; }

/// The places of a `__global__` function's parts.
struct Declaration {
  std::size_t first;
  std::size_t name;
  std::size_t parameters;  ///< The opening parenthesis.
  std::size_t body;        ///< The opening brace, or the semicolon of a mere declaration.
};

// Like `step_over`, but the arguments of a template count as brackets.
std::size_t step_over_type(const Tokens& tokens, std::size_t first) {
  if (tokens[first] != "<") return tokens.step_over(first);
  int depth = 0;
  for (std::size_t at = first; at < tokens.size() && tokens[at] != ";" && !tokens.closes(at);
       at = tokens.step_over(at)) {
    if (tokens[at] == "<" && tokens.is_word(at - 1) && tokens[at + 1] != "<") ++depth;
    if (tokens[at] == ">" && --depth <= 0) return at + 1;
    if (depth == 0) break;
  }
  return first + 1;
}

std::optional<Declaration> parse_declaration(const Tokens& tokens, std::size_t marker) {
  const auto ends_declaration = [&](std::size_t at) {
    return at >= tokens.size() || tokens[at] == ";" || tokens[at] == "{" || tokens[at] == "}";
  };
  std::size_t first = marker;
  while (!ends_declaration(first - 1)) --first;
  std::size_t open = marker + 1;
  while (!ends_declaration(open) && (tokens[open] != "(" || is_attribute(tokens[open - 1]))) {
    open = step_over_type(tokens, open);
  }
  std::size_t body = open;
  while (!ends_declaration(body)) body = tokens.step_over(body);
  const std::size_t name = start_of_name(tokens, open - 1);
  if (tokens[open] != "(" || name == Tokens::kNone || body >= tokens.size() || tokens[body] == "}") return std::nullopt;
  return Declaration{first, name, open, body};
}

/// The parameters, spelt as the glue needs them.
struct Parameters {
  std::string declarations;  ///< Without default values.
  std::string names;
  std::string types;
  std::string values;
};

void add_parameter(const Tokens& tokens, std::size_t first, std::size_t end, Parameters& list, Edits& edits) {
  // The name is the last word outside brackets, if a type came before it.
  std::size_t name = Tokens::kNone;
  std::size_t last = first;
  bool has_type = false;
  bool is_pack = false;
  for (std::size_t at = first; at < end; at = step_over_type(tokens, at)) {
    is_pack = is_pack || tokens[at] == "...";
    if (tokens[at] == "[" || tokens[at] == "__attribute__" || tokens[at - 1] == "__attribute__") continue;
    last = step_over_type(tokens, at) - 1;
    if (!tokens.is_word(at) || is_qualifier(tokens[at]) || is_attribute(tokens[at])) continue;
    const bool may_be_name = !is_builtin_type(tokens[at]) && tokens[at - 1] != "::" && tokens[at + 1] != "::";
    name = has_type && may_be_name ? at : Tokens::kNone;
    has_type = true;
  }
  const std::string value =
      name == Tokens::kNone ? fmt::format("tileprobe_unnamed_{}", first) : std::string(tokens[name]);
  if (name == Tokens::kNone) edits.insert_after(last, " " + value);
  append(list.declarations, tokens.spell(first, end));
  append(list.names, name == Tokens::kNone ? "?" : value);
  append(list.types, fmt::format("decltype({}){}", value, is_pack ? "..." : ""));
  list.values += fmt::format(", {}{}", value, is_pack ? "..." : "");
}

Parameters parse_parameters(const Tokens& tokens, std::size_t open, Edits& edits) {
  Parameters list;
  const std::size_t close = tokens.partner(open);
  if (close == open + 2 && tokens[open + 1] == "void") return list;
  for (std::size_t at = open + 1; at < close; ++at) {
    const std::size_t first = at;
    while (at < close && tokens[at] != "," && tokens[at] != "=") at = step_over_type(tokens, at);
    if (at != first) add_parameter(tokens, first, at, list, edits);
    while (at < close && tokens[at] != ",") at = step_over_type(tokens, at);
  }
  return list;
}

void rewrite_definition(const Tokens& tokens, const Declaration& kernel, const std::string& scope,
                        const KernelCores& cores, Edits& edits) {
  bool is_template = false;
  for (std::size_t at = kernel.first; at < kernel.name; ++at) {
    is_template = is_template || tokens[at] == "template";
    // The glue finds a kernel by the address that it is called from, which inlining would change.
    if (tokens[at] == "always_inline" || tokens[at] == "__always_inline__") edits.erase(at, at + 1);
  }
  const std::string own_name = tokens.spell(kernel.name, kernel.parameters);
  const std::string name = scope + own_name.substr(0, own_name.find('<'));
  const Parameters list = parse_parameters(tokens, kernel.parameters, edits);
  edits.insert_after(
      kernel.body,
      fmt::format(R"( if (::tileprobe_on_host()) return ::tileprobe::glue::Entry<void({})>::launch()"
                  R"("{}", "{}"{}); if (auto* asked = ::tileprobe_core_question()) {{ {}{} return; }})",
                  list.types, name, list.names, list.values, cores.may_use_cubes ? kCubeMark : "", cores.answer));

  // The cast chooses among overloads. It is left out after a qualified name, whose parameters have another scope.
  const bool is_qualified = kernel.name + 1 != kernel.parameters;
  const std::string entry = is_template    ? "nullptr"
                            : is_qualified ? "&" + own_name
                                           : fmt::format("static_cast<void (*)({})>({})", list.declarations, own_name);
  edits.insert_after(
      tokens.partner(kernel.body),
      fmt::format(R"( static const ::tileprobe::glue::Registration tileprobe_kernel_{}("{}", "{}", {});)", kernel.body,
                  name, list.names, entry));
}

// "a::b::" for the brace of `namespace a::b {`, and nothing for any other.
std::string scope_opened_by(const Tokens& tokens, std::size_t brace) {
  if (!tokens.is_word(brace - 1) || tokens[brace - 1] == "namespace") return "";
  std::size_t first = brace - 1;
  while (tokens[first - 1] == "::" && tokens.is_word(first - 2)) first -= 2;
  if (tokens[first - 1] != "namespace") return "";
  std::string scope;
  for (std::size_t at = first; at < brace; ++at) scope += tokens[at];
  return scope + "::";
}

}  // namespace

bool has_kernels(std::string_view rewritten) { return rewritten.find("::tileprobe_core_question") != rewritten.npos; }

bool may_use_cubes(std::string_view rewritten) { return rewritten.find(kCubeMark) != rewritten.npos; }

void rewrite_kernels(const Tokens& tokens, std::string_view own_headers, Edits& edits) {
  std::optional<DeclarationIndex> index;
  std::string scope;
  std::vector<std::size_t> outer_scope_lengths;
  std::size_t parsed = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view token = tokens[at];
    if (token == "{") {
      outer_scope_lengths.push_back(scope.size());
      scope += scope_opened_by(tokens, at);
    } else if (token == "}" && !outer_scope_lengths.empty()) {
      scope.resize(outer_scope_lengths.back());
      outer_scope_lengths.pop_back();
    } else if (token == "__global__" || token == "__vector__" || token == "__cube__") {
      edits.erase(at, at + 1);
    } else if (token == "__mix__") {
      edits.erase(at,
                  tokens[at + 1] == "(" && tokens.partner(at + 1) != Tokens::kNone ? tokens.step_over(at + 1) : at + 1);
    }
    if (token != "__global__" || at < parsed) continue;
    const std::optional<Declaration> kernel = parse_declaration(tokens, at);
    if (!kernel) throw CompileError({.message = "__global__ must mark a function", .location = tokens.location(at)});
    parsed = tokens.step_over(kernel->body);
    // The compiler says best what is wrong with a body that is never closed.
    if (tokens.partner(kernel->body) == Tokens::kNone) continue;
    if (!index) index.emplace(tokens, own_headers);
    rewrite_definition(tokens, *kernel, scope, index->cores_of(kernel->first, parsed), edits);
  }
}

}  // namespace tileprobe
