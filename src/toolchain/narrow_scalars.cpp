#include "toolchain/narrow_scalars.h"

#include <fmt/core.h>

#include <filesystem>
#include <map>
#include <set>

#include "toolchain/edits.h"
#include "toolchain/rewrite.h"
#include "trace/user_code.h"

namespace tileprobe {
namespace narrow_scalars {
namespace {

constexpr std::size_t kNone = Tokens::kNone;

/// An expression whose value goes into a narrow type.
struct Conversion {
  std::size_t first;
  std::size_t end;
  std::vector<std::size_t> types;  ///< The tokens that may be that type.
};

struct Parameter {
  std::size_t position;
  std::size_t type;
};

class Watcher {
 public:
  Watcher(const Tokens& tokens, std::string_view own_headers, std::span<const Location> wide_lines)
      : tokens_(tokens), wide_lines_(wide_lines), edits_(tokens) {
    std::map<std::string, bool> is_users;
    bool is_own = false;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (at == 0 || tokens.line(at) != tokens.line(at - 1)) {
        const auto [entry, is_new] = is_users.try_emplace(tokens.location(at).file);
        if (is_new) entry->second = is_users_file(entry->first, own_headers);
        is_own = entry->second;
      }
      if (is_own) own_.push_back(at);
    }
  }

  std::string apply() {
    for (const std::size_t at : own_) read_declaration(at);
    for (const std::size_t at : own_) {
      if (is_type(at)) watch_cast(at);
      if (variables_.contains(tokens_[at])) watch_variable(at);
      if (parameters_.contains(tokens_[at]) && tokens_[at + 1] == "(") watch_call(at);
    }
    for (const std::size_t type : widened_) {
      edits_.erase(type, type + 1);
      edits_.insert_before(type, std::string(wide_form_of(type)));
    }
    return edits_.apply();
  }

 private:
  [[nodiscard]] bool is_type(std::size_t at) const { return types_.contains(tokens_[at]) && tokens_[at - 1] != "."; }

  [[nodiscard]] std::string_view wide_form_of(std::size_t type) const {
    return tokens_[type] == "short" ? "int" : tokens_[type].starts_with('u') ? "uint32_t" : "int32_t";
  }

  [[nodiscard]] bool is_one_of(std::size_t at, std::string_view signs) const {
    return tokens_[at].size() == 1 && signs.find(tokens_[at]) != signs.npos;
  }

  /// The comma, semicolon or bracket after the expression that starts here.
  [[nodiscard]] std::size_t end_of_expression(std::size_t at) const {
    for (int angles = 0; at < tokens_.size() && !tokens_.closes(at) && tokens_[at] != ";"; at = tokens_.step_over(at)) {
      if (tokens_[at] == "," && angles <= 0) break;
      // Template arguments stand close to their name, and a comparison does not.
      if (tokens_[at] == "<" && tokens_.offset(at) == tokens_.offset(at - 1) + tokens_[at - 1].size()) ++angles;
      if (tokens_[at] == ">" && angles > 0) --angles;
    }
    return at;
  }

  void read_declaration(std::size_t type) {
    if (!is_type(type)) return;
    if (tokens_[type - 1] == "=" && tokens_[type - 3] == "using" && tokens_[type + 1] == ";")
      return void(types_.insert(tokens_[type - 2]));
    if (!tokens_.is_word(type + 1) || !is_one_of(type + 2, "=,;){")) return;
    if (tokens_[type - 1] == "typedef") return void(types_.insert(tokens_[type + 1]));
    for (std::size_t name = type + 1; tokens_.is_word(name) && is_one_of(name + 1, "=,;){");) {
      variables_[tokens_[name]].push_back(type);
      name = end_of_expression(name);
      if (tokens_[name++] != ",") break;
    }
    std::size_t position = 0, open = type;
    for (; open < tokens_.size() && !tokens_.opens(open) && tokens_[open] != ";"; --open) {
      if (tokens_.closes(open) && (open = tokens_.partner(open)) == kNone) return;
      position += tokens_[open] == "," ? 1 : 0;
    }
    if (tokens_[open] == "(" && tokens_.is_word(open - 1) && tokens_[open - 1] != "for") {
      declarations_.insert(open - 1);
      parameters_[tokens_[open - 1]].push_back({position, type});
    }
  }

  /// Says whether it is to be wide, in which case it needs no watch.
  bool widen(const Conversion& conversion) {
    const Location first = tokens_.location(conversion.first - 1);
    const bool is_wide = std::ranges::any_of(wide_lines_, [&](const Location& line) {
      return std::filesystem::path(line.file).filename() == std::filesystem::path(first.file).filename() &&
             line.line >= first.line && line.line <= tokens_.line(conversion.end - 1);
    });
    if (is_wide) widened_.insert(conversion.types.begin(), conversion.types.end());
    return is_wide;
  }

  void watch(const Conversion& conversion, std::string_view target, std::string_view what) {
    const bool is_literal = conversion.end == conversion.first + 1 && !tokens_.is_word(conversion.first);
    if (conversion.end <= conversion.first || conversion.end >= tokens_.size() || is_literal ||
        tokens_[conversion.first] == "{" || widen(conversion))
      return;
    edits_.insert_after(conversion.first - 1, fmt::format(R"( ::tileprobe::glue::watched<{}>("{}", )", target, what));
    edits_.insert_before(conversion.end, ")");
  }

  [[nodiscard]] std::string spelling_of(std::size_t type) const {
    return tokens_.spell(tokens_[type - 1] == "unsigned" ? type - 1 : type, type + 1);
  }

  void watch_cast(std::size_t type) {
    std::size_t open = kNone;
    if (tokens_[type - 2] == "static_cast" && tokens_[type + 1] == ">") open = type + 2;
    if (tokens_[type + 1] == "(" && is_one_of(type - 1, "=,({[")) open = type + 1;
    const bool is_c_cast = tokens_[type - 1] == "(" && tokens_[type + 1] == ")" && !tokens_.is_word(type - 2);
    if (is_c_cast) open = type + 2;
    if (tokens_[open] == "(" && tokens_.partner(open) == end_of_expression(open + 1)) {
      watch({open + 1, tokens_.partner(open), {type}}, spelling_of(type), "");
    } else if (is_c_cast && tokens_.is_word(open) && is_one_of(open + 1, ",;)}]*/+")) {
      watch({open, open + 1, {type}}, spelling_of(type), "");
    }
  }

  [[nodiscard]] bool is_template_parameter(std::size_t name) const {
    int open = 0;
    for (std::size_t at = name; at < tokens_.size() && !is_one_of(at, ";{}(") && open <= 0; --at) {
      if (tokens_[at] == ")" && (at = tokens_.partner(at)) == kNone) break;
      open += tokens_[at] == "<" ? 1 : tokens_[at] == ">" ? -1 : 0;
    }
    return open > 0;
  }

  void watch_variable(std::size_t name) {
    const std::size_t first = start_of_name(tokens_, name);
    if (first == kNone || is_one_of(first - 1, "*&")) return;
    const std::string variable = tokens_.spell(first, name + 1), type = fmt::format("decltype({})", variable);
    const std::vector<std::size_t>& types = variables_.at(tokens_[name]);
    if (tokens_[name + 1] == "=" && tokens_[name + 2] != "=") {
      const std::size_t end = end_of_expression(name + 2);
      const bool is_declaration = is_type(name - 1);
      // A default among a template's parameters ends at a `>`, which the scan has passed.
      if (is_declaration && is_template_parameter(name)) return;
      return watch({name + 2, end, is_declaration ? std::vector{name - 1} : types}, type, tokens_[name]);
    }
    // The rest spell the variable twice, and give it their value only as a whole statement.
    const bool is_before = tokens_[first - 1] == "+" && tokens_[first - 2] == "+";
    const bool is_after = tokens_[name + 1] == "+" && tokens_[name + 2] == "+";
    const bool is_compound = is_one_of(name + 1, "+*") && tokens_[name + 2] == "=";
    const std::size_t start = is_before ? first - 2 : first, end = end_of_expression(name);
    if (first != name || !is_one_of(start - 1, ";{}") || end >= tokens_.size()) return;
    const bool is_increment = (is_before && end == name + 1) || (is_after && end == name + 3);
    if ((!is_increment && !is_compound) || widen({start + 1, end, types})) return;
    const std::string assignment = fmt::format(R"({0} = ::tileprobe::glue::watched<{1}>("{0}", {0} {2} ()", variable,
                                               type, is_compound ? tokens_[name + 1] : "+");
    edits_.insert_before(start, assignment + (is_compound ? "" : "1"));
    edits_.erase(start, is_compound ? name + 3 : end);
    edits_.insert_before(end, "))");
  }

  void watch_call(std::size_t function) {
    if (declarations_.contains(function) || (tokens_.is_word(function - 1) && tokens_[function - 1] != "return"))
      return;
    std::size_t first = function + 2;
    for (std::size_t position = 0; tokens_[first - 1] != ")" && first < tokens_.size(); ++position) {
      const std::size_t end = end_of_expression(first);
      const std::vector<Parameter>& parameters = parameters_.at(tokens_[function]);
      const auto own = std::ranges::find(parameters, position, &Parameter::position);
      if (own != parameters.end()) {
        Conversion conversion{first, end};
        for (const Parameter& parameter : parameters) {
          if (parameter.position == position) conversion.types.push_back(parameter.type);
        }
        watch(conversion, spelling_of(own->type), tokens_[own->type + 1]);
      }
      if (tokens_[end] != ",") break;
      first = end + 1;
    }
  }

  const Tokens& tokens_;
  std::span<const Location> wide_lines_;
  Edits edits_;
  std::vector<std::size_t> own_;  // The tokens of the user's files.
  std::set<std::string_view> types_{"int8_t", "uint8_t", "int16_t", "uint16_t", "short"};
  std::map<std::string_view, std::vector<std::size_t>> variables_;  // The types that each name is declared with.
  std::map<std::string_view, std::vector<Parameter>> parameters_;   // By function.
  std::set<std::size_t> declarations_;
  std::set<std::size_t> widened_;
};

}  // namespace
}  // namespace narrow_scalars

std::string with_watched_scalars(std::string_view preprocessed, std::string_view own_headers,
                                 std::span<const Location> wide_lines) {
  const Tokens tokens(preprocessed);
  return narrow_scalars::Watcher(tokens, own_headers, wide_lines).apply();
}

}  // namespace tileprobe
