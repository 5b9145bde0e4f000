#include "tiling/slips/variables.h"

#include <algorithm>

namespace tileprobe::tiling {
namespace {

constexpr std::size_t kMostVariables = 24;

/// Whether the function only declares it.
bool is_unused(const Spot& at, Text name) {
  const std::vector<Text>& words = at.statement().source->words().all();
  const Text function = at.statement().function->text;
  int uses = 0;
  for (auto word = std::ranges::lower_bound(words, function, repair::precedes);
       word != words.end() && repair::encloses(function, *word); ++word)
    uses += *word == name && word[-1] != "." && word[-1] != "->" ? 1 : 0;
  return uses == 1;
}

std::optional<Named> as_variable(const Spot& at, int dial) {
  const Expr& other = at.panel[dial];
  const Statement& there = *other.statement;
  const bool defines = other.parent == nullptr && there.assignment == "=" && is_variable(there.target);
  if (!at.is_read(dial) || (!defines && !is_variable(other)) || &there == &at.statement()) return std::nullopt;
  const Reading& own = at.reading(dial);
  const bool is_earlier = there.source == at.statement().source && repair::precedes(there.text, at.statement().text);
  const Text text = defines ? there.target.text : other.text;
  const Term term = own.is_steady() ? Term{.constant = own.least} : Term{dial};
  if (there.function == nullptr || there.function != at.statement().function) {
    // A kernel has its members, and all that the host stores for it.
    const bool is_stored =
        (defines && there.type.empty()) || (other.parent != nullptr && other.parent->object() != nullptr);
    const bool is_known =
        (defines && there.function == nullptr && there.source->language() == at.statement().source->language()) ||
        (at.side == Side::kernel && is_stored);
    return is_known && own.is_steady() ? std::optional(Named{std::string(text), term}) : std::nullopt;
  }
  const bool is_parameter = !defines && repair::parameter_of(there.function, other.word) != nullptr;
  const bool is_in_scope = at.is_python() || repair::encloses(there.scope, at.statement().text);
  if (!(is_earlier && is_in_scope) && !(is_parameter && own.is_steady())) return std::nullopt;
  if (at.panel.is_constant(at.dial) && !at.panel.is_constant(dial)) return std::nullopt;
  return Named{std::string(text), term, defines && is_unused(at, text)};
}

/// A parameter that nothing uses has no dial, but its argument has.
void add_unused_parameters(const Spot& at, std::vector<Named>& found) {
  const repair::Function* function = at.statement().function;
  for (std::size_t i = 0; function != nullptr && i < function->parameters.size(); ++i) {
    if (!is_unused(at, function->parameters[i].name)) continue;
    for (const Expr* call : at.panel.program().calls_of(function->name)) {
      const int dial = call->argument(i) != nullptr ? at.panel.dial_of(*call->argument(i)) : -1;
      if (at.is_read(dial) && at.reading(dial).is_steady())
        found.push_back({std::string(function->parameters[i].name), {.constant = at.reading(dial).least}, true});
    }
  }
}

}  // namespace

const std::vector<Named>& Variables::near(const Spot& at) {
  const auto [known, is_new] = variables_.try_emplace(&at.statement());
  std::vector<Named>& found = known->second;
  if (is_new) add_unused_parameters(at, found);
  for (int distance = 1; is_new && distance < at.panel.size() && found.size() < kMostVariables; ++distance) {
    for (const int dial : {at.dial - distance, at.dial + distance}) {
      const auto named = dial >= 0 && dial < at.panel.size() ? as_variable(at, dial) : std::nullopt;
      if (named && std::ranges::count(found, named->text, &Named::text) == 0) found.push_back(*named);
    }
  }
  return found;
}

}  // namespace tileprobe::tiling
