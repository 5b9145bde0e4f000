#include "flow/host/text.h"

#include <fmt/core.h>

#include <array>
#include <set>

namespace tileprobe::flow::host {
namespace {

constexpr std::array kKindNames{"source", "constant", "move",   "map",  "relate", "select", "cast",
                                "whole",  "formula",  "reduce", "scan", "rank",   "dot",    "opaque"};
constexpr std::array kRoleNames{"",         " argument", " load", " store",    " result",
                                " garbage", " scalar",   " lost", " parameter"};
constexpr std::size_t kMostNamed = 4;

std::string detail_of(const Recipe& recipe) {
  if (recipe.kind == Kind::map) return fmt::format(" {}", name(recipe.op));
  if (recipe.kind == Kind::constant) return fmt::format(" {}", recipe.constant);
  if (recipe.kind == Kind::formula) return fmt::format(" `{}`", recipe.formula->text);
  if (recipe.kind == Kind::reduce || recipe.kind == Kind::scan) return fmt::format(" {}", name(recipe.reduction));
  return "";
}

std::string events_in(const Tape& tape, const Ids& operand) {
  std::set<std::size_t> events;
  tape.for_each_event_in(operand, [&](std::size_t index) { events.insert(index); });
  if (events.size() > kMostNamed) return fmt::format("#{}..#{}", *events.begin(), *events.rbegin());
  std::string text;
  for (const std::size_t index : events) text += fmt::format("{}#{}", text.empty() ? "" : " ", index);
  return text;
}

}  // namespace

std::string text_of(const Tape& tape) {
  std::string text;
  for (std::size_t index = 0; index < tape.events().size(); ++index) {
    const Event& event = tape.events()[index];
    std::string operands;
    for (const Ids& operand : event.operands) operands += (operands.empty() ? "" : ", ") + events_in(tape, operand);
    text += fmt::format("#{} {}{}{} {} x{} ({})", index, kKindNames.at(static_cast<std::size_t>(event.recipe.kind)),
                        detail_of(event.recipe), kRoleNames.at(static_cast<std::size_t>(event.role)),
                        name(event.recipe.dtype), event.count, operands);
    if (event.label) text += fmt::format(" {}{}", event.label->name, to_string(event.label->shape));
    if (const Site site = event.place.site; site != kNoSite && !tape.sites.lines(site).empty()) {
      const Location& line = tape.sites.lines(site).front();
      text += fmt::format(" {}:{} {}", line.file.substr(line.file.rfind('/') + 1), line.line, tape.sites.call(site));
    }
    if (event.is_in_kernel())
      text += fmt::format(" launch {} core {} tile {}", event.place.launch, event.place.core, event.place.tile);
    text += '\n';
  }
  return text;
}

}  // namespace tileprobe::flow::host
