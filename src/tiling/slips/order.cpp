#include <fmt/core.h>

#include "tiling/slips/kinds.h"

namespace tileprobe::tiling {
namespace {

/// A kernel that hands two numbers on could undo any exchange of the host's. It is in doubt only if it passes each
/// under the other's name.
bool are_crossed(const Spot& at, const Expr& other) {
  const Expr& call = *at.expr().parent;
  const repair::Function* called = call.is(Form::call) ? at.panel.program().callee(call) : nullptr;
  if (called == nullptr) return true;
  const auto goes_to = [&](const Expr& argument, Text name) {
    const auto position = static_cast<std::size_t>(&argument - call.arguments().data());
    return position < called->parameters.size() && called->parameters[position].name == name;
  };
  return goes_to(at.expr(), other.word) || goes_to(other, at.expr().word);
}

}  // namespace

void vary_order(const Spot& at, Offers& offers) {
  const auto may_move = [&](int dial) {
    return at.is_ours(dial) && at.reading(dial).is_steady() && at.panel.root_of(dial) == dial &&
           !at.panel.is_constant(dial);
  };
  if (!may_move(at.dial)) return;
  for (int other = at.dial + 1, tried = 0; other < at.panel.size() && tried < 3; ++other) {
    const Expr& next = at.panel[other];
    if (next.statement->function != at.statement().function) break;
    const bool are_arguments = at.expr().parent != nullptr && at.expr().parent == next.parent;
    const bool are_copies = at.side == Side::host && is_variable(at.expr()) && is_variable(next) &&
                            next.statement != &at.statement() && at.statement().type.empty() &&
                            next.statement->type.empty();
    if (!may_move(other) || (!are_arguments && !are_copies)) continue;
    ++tried;
    if (at.reading(other).least == at.value() || (at.side == Side::kernel && !are_crossed(at, next))) continue;
    Slip slip{.kind = Slip::Kind::order,
              .cost = are_arguments ? 1.5 : 2.2,
              .dial = at.dial,
              .location = at.panel.location(at.dial),
              .label = fmt::format("has `{}` and `{}` the wrong way round", at.expr().text, next.text),
              .changes = repair::exchange(at.expr(), next),
              .rules = {{at.dial, Step::first, {.constant = at.reading(other).least}},
                        {other, Step::first, {.constant = at.value()}}}};
    if (at.panel.location(other) != slip.location) slip.related.push_back({at.panel.location(other), "has the other"});
    offers.keep(std::move(slip));
  }
}

}  // namespace tileprobe::tiling
