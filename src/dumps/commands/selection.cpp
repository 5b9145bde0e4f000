#include "dumps/commands/selection.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.h"
#include "formats/characters.h"
#include "formats/wording.h"

namespace tileprobe::dumps {
namespace {

bool is_on_core(std::string_view core, const Selection& selection) {
  return !selection.core || formats::same_letters(core, *selection.core) ||
         core.substr(core.find('-') + 1) == selection.core;
}

bool matches(const Entry& entry, const std::string& pattern) {
  const auto fits = [](const std::string& wanted, const std::string& text) {
    return ::fnmatch(wanted.c_str(), text.c_str(), 0) == 0;
  };
  const std::string label = fmt::format(".{}.", entry.label());
  return fits(pattern, entry.op) || fits(pattern, entry.op_type) ||
         formats::contains(label, fmt::format(".{}.", pattern)) || fits(fmt::format("*.{}.*", pattern), label);
}

std::optional<Role> role_named(const std::optional<std::string>& text) {
  if (!text) return std::nullopt;
  std::string known;
  for (int code = 0; code <= static_cast<int>(Role::probe); ++code) {
    const auto role = static_cast<Role>(code);
    if (name(role) == text) return role;
    known.append(known.empty() ? "" : ", ").append(name(role));
  }
  refuse("{} is not a role: they are {}", formats::excerpt(*text), known);
}

}  // namespace

void select(Catalog& catalog, const Selection& selection) {
  const std::optional<Role> role = role_named(selection.role);
  const std::optional<DType> dtype = selection.dtype ? parse_dtype(*selection.dtype) : std::nullopt;
  if (selection.dtype && !dtype) refuse("{} is not a type that tileprobe knows", formats::excerpt(*selection.dtype));
  std::erase_if(catalog.entries, [&](const Entry& entry) {
    return (role && entry.role != role) || (dtype && entry.dtype != dtype) || !is_on_core(entry.core, selection) ||
           (selection.desc && entry.desc != selection.desc) || (selection.match && !matches(entry, *selection.match));
  });
  const bool wants_tensors = role || dtype || selection.desc || selection.match;
  std::erase_if(catalog.prints,
                [&](const Print& print) { return wants_tensors || !is_on_core(print.core, selection); });
}

}  // namespace tileprobe::dumps
