#include <fmt/core.h>

#include "tiling/slips/kinds.h"

namespace tileprobe::tiling {

void vary_result(const Spot& at, Variables& variables, Offers& offers) {
  if (at.expr().is(Form::number) || at.expr().is(Form::cast)) return;
  const bool is_copy = is_variable(at.expr());
  const double doubt = is_copy && at.side == Side::host ? 0.15 : 0;
  offers.add_with(at, Slip::Kind::number, 3 + doubt, "+", 1, "gives one too few");
  offers.add_with(at, Slip::Kind::number, 3 + doubt, "-", 1, "gives one too many");
  for (const std::int64_t unit : {4, 2, 8, 16, 32}) {
    offers.add_with(at, Slip::Kind::number, 3.1 + doubt, "*", unit,
                    fmt::format("counts in a unit {} times too large", unit));
    if (at.value() % unit == 0)
      offers.add_with(at, Slip::Kind::number, 3.1 + doubt, "/", unit,
                      fmt::format("counts in a unit {} times too small", unit));
  }
  if (at.side == Side::kernel) return;
  for (const std::int64_t block : {8, 16, 32}) {
    if (at.value() < block || (is_copy && !at.symptoms.is_misaligned)) continue;
    const std::string size = std::to_string(block);
    const double cost =
        (at.symptoms.is_misaligned ? 1.8 : 2.7) + doubt + 0.001 * static_cast<double>(block) - at.lateness();
    const Slip::Kind kind = at.symptoms.is_misaligned ? Slip::Kind::alignment : Slip::Kind::number;
    const std::string label = fmt::format("gives no multiple of {}", block);
    offers.add(at, kind, cost, Step::align_up, {at.dial}, {.constant = block},
               at.join(at.rounded_up(at.expr().text, size), "*", size), label);
    offers.add(at, kind, cost + 0.05, Step::align_down, {at.dial}, {.constant = block},
               at.join(at.join(at.expr().text, "/", size), "*", size), label);
  }
  for (const Named& other : variables.near(at)) {
    if (other.term.dial >= 0 || other.term.constant <= 1) continue;
    if (other.term.constant > at.value() && at.value() > 1 && is_copy && !at.receiver().empty()) {
      offers.add(at, Slip::Kind::term, 2.3, Step::remainder, other.term, {at.dial},
                 at.join(other.text, "%", at.expr().text),
                 fmt::format("gives a full part, and not what is left of `{}`", other.text));
    }
    if (other.term.constant < at.value() && !is_copy) {
      offers.add(at, Slip::Kind::term, 2.3, Step::min, {at.dial}, other.term, at.smaller(at.expr().text, other.text),
                 fmt::format("may exceed `{}`", other.text));
    }
  }
}

}  // namespace tileprobe::tiling
