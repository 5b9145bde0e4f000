#include "tiling/slips/offers.h"

#include <algorithm>

namespace tileprobe::tiling {

void Offers::add(const Spot& at, Slip::Kind kind, double cost, Step step, Term a, Term b, Text text,
                 std::string label) {
  const Rule rule{at.dial, step, a, b};
  const auto is_steady = [&](const Term& term) { return term.dial < 0 || at.reading(term.dial).is_steady(); };
  const bool is_known = at.reading().is_steady() && is_steady(a) && is_steady(b);
  if ((is_known || at.reading().count <= Reading::kSamples) && at.follows(rule)) return;
  const std::int64_t result = at.result_of(rule, 0).value_or(0);
  if (is_known && result < 0 && at.value() >= 0) return;
  if (is_known && result == 0 && kind != Slip::Kind::key) cost += 1;
  Slip slip{.kind = kind,
            .cost = cost,
            .dial = at.dial,
            .value = result,
            .location = at.panel.location(at.dial),
            .label = std::move(label)};
  // Of the slips that give the same number, the likeliest stands for all.
  const std::size_t place =
      is_known ? by_result_.try_emplace({at.dial, result}, slips_.size()).first->second : slips_.size();
  if (place < slips_.size() && slips_[place].cost <= cost) return;
  slip.changes = {repair::replace(at.expr(), text)};
  slip.rules = at.panel.is_constant(at.dial) ? at.panel.rules_for_constant(at.dial, result) : Rules{rule};
  (place < slips_.size() ? slips_[place] : slips_.emplace_back()) = std::move(slip);
}

void Offers::add_value(const Spot& at, Slip::Kind kind, double cost, std::int64_t wanted, std::string label) {
  if (wanted >= 0) add(at, kind, cost, Step::first, {.constant = wanted}, {}, std::to_string(wanted), std::move(label));
}

void Offers::add_with(const Spot& at, Slip::Kind kind, double cost, Text sign, std::int64_t number, std::string label) {
  add(at, kind, cost, step_of(sign), {at.dial}, {.constant = number},
      at.join(at.expr().text, sign, std::to_string(number)), std::move(label));
}

std::vector<Slip> Offers::ranked() && {
  std::ranges::stable_sort(slips_, {}, &Slip::cost);
  return std::move(slips_);
}

}  // namespace tileprobe::tiling
