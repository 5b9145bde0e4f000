#include <fmt/core.h>

#include "tiling/slips/kinds.h"

namespace tileprobe::tiling {
namespace {

void widen(const Spot& at, Offers& offers, const Rule& exact) {
  const auto whole = at.result_of(exact, 0);
  const int bits = at.reading().bits;
  if (!whole || *whole == at.value() || held_in(bits, *whole) != at.value() || at.is_python()) return;
  const Expr& left = at.expr().parts.front();
  Slip slip{.kind = Slip::Kind::overflow,
            .cost = -1,
            .dial = at.dial,
            .location = at.panel.location(at.dial),
            .label = fmt::format("wraps at {} bits, and turns {} into {}", std::abs(bits), *whole, at.value()),
            .changes = {{left.text, fmt::format("static_cast<int64_t>({})", left.text)}}};
  offers.keep(slip);
  if (!repair::is_integer_type(at.statement().type)) return;
  slip.changes.push_back({at.statement().type.substr(at.statement().type.find_last_of(' ') + 1), "int64_t"});
  offers.keep(std::move(slip));
}

}  // namespace

void vary_arithmetic(const Spot& at, Offers& offers) {
  const Expr &left = at.expr().parts[0], &right = at.expr().parts[1];
  const Term a{at.panel.dial_of(left)}, b{at.panel.dial_of(right)};
  if (!at.is_read(a.dial) || !at.is_read(b.dial)) return;
  if (at.side == Side::host && at.expr().is(Form::binary, "+ *"))
    widen(at, offers, {at.dial, step_of(at.expr().word), a, b});
  if (at.expr().is(Form::binary, "/ //")) {
    if (const Expr* total = at.unraised(left, b.dial)) {
      offers.add(at, Slip::Kind::rounding, 1, Step::divide, {at.panel.dial_of(*total)}, b,
                 at.join(total->text, "/", right.text), "rounds the quotient up");
    } else {
      offers.add(at, Slip::Kind::rounding, 0, Step::divide_up, a, b, at.rounded_up(left.text, right.text),
                 "rounds the quotient down");
    }
  }
  const double doubt = at.is_part_of_rounding() ? 2 : 0;
  const auto is_literal = [](const Expr& each) { return each.bare().number() || each.bare().word == "sizeof"; };
  const auto without = [&](const Expr& kept, const Term& term, const Expr& stray, double cost) {
    offers.add(at, Slip::Kind::term, doubt + (is_literal(stray) ? 0.6 : cost), Step::first, term, {}, kept.text,
               fmt::format("has `{} {}` too many", at.expr().word, stray.text));
  };
  without(left, a, right, 1.6);
  if (at.expr().is(Form::binary, "+ *")) without(right, b, left, 1.9);
  struct Confusion {
    Text used;
    Text wanted;
    double cost;
  };
  constexpr Confusion kConfusions[] = {{"+", "-", 1.3},    {"-", "+", 1.3}, {"/ //", "%", 1.3}, {"%", "/", 1.3},
                                       {"/ //", "*", 2.4}, {"*", "/", 2.4}, {"+", "*", 2.4},    {"*", "+", 2.4}};
  for (const auto& [used, wanted, cost] : kConfusions) {
    if (!at.expr().is(Form::binary, used)) continue;
    offers.add(at, Slip::Kind::term, doubt + cost, step_of(wanted), a, b, at.join(left.text, wanted, right.text),
               fmt::format("has `{}` in place of `{}`", at.expr().word, wanted));
  }
  if (at.expr().is(Form::binary, "- / // %")) {
    offers.add(at, Slip::Kind::term, doubt + 2.2, step_of(at.expr().word), b, a,
               at.join(right.text, at.expr().word, left.text), "has its operands the wrong way round");
  }
  // `total % size` is no length for a last part that is full.
  if (at.expr().word == "%" && at.reading().most == 0) {
    offers.add(at, Slip::Kind::term, 1, Step::first, b, {},
               at.join(at.join(at.join(left.text, "-", "1"), "%", right.text), "+", "1"),
               "gives 0 where the last part is full");
  }
}

void vary_comparison(const Spot& at, Offers& offers) {
  const Expr &left = at.expr().parts[0], &right = at.expr().parts[1];
  const Term a{at.panel.dial_of(left)}, b{at.panel.dial_of(right)};
  if (!at.is_read(a.dial) || !at.is_read(b.dial)) return;
  for (const Text sign : {"<", "<=", ">", ">="}) {
    if (sign == at.expr().word) continue;
    const bool is_less = sign.starts_with('<');
    const double cost = at.expr().word == "<=" && sign == "<" ? 0.7 : 2.4;
    offers.add(at, Slip::Kind::term, cost, sign.size() == 1 ? Step::less : Step::less_or_equal, is_less ? a : b,
               is_less ? b : a, at.join(left.text, sign, right.text),
               fmt::format("has `{}` in place of `{}`", at.expr().word, sign));
  }
}

/// What a helper does is known from its results.
void vary_call(const Spot& at, Offers& offers) {
  const Text left = at.expr().parts[1].text, right = at.expr().parts[2].text;
  const Term a{at.panel.dial_of(at.expr().parts[1])}, b{at.panel.dial_of(at.expr().parts[2])};
  if (!at.is_read(a.dial) || !at.is_read(b.dial)) return;
  const auto does = [&](Step step) { return at.follows({at.dial, step, a, b}); };
  const auto round = [&](double cost, Step step, const std::string& text, Text way) {
    offers.add(at, Slip::Kind::rounding, cost, step, a, b, text, fmt::format("rounds {}", way));
  };
  if (does(Step::divide)) round(0.3, Step::divide_up, at.rounded_up(left, right), "down");
  if (does(Step::divide_up)) round(1, Step::divide, at.join(left, "/", right), "up");
  if (does(Step::align_down)) round(0.3, Step::align_up, at.join(at.rounded_up(left, right), "*", right), "down");
  if (does(Step::align_up)) round(1, Step::align_down, at.join(at.join(left, "/", right), "*", right), "up");
  if (does(Step::align_up) || does(Step::align_down))
    offers.add(at, Slip::Kind::term, 1.6, Step::first, a, {}, left, "rounds a number that must stay as it is");
  if (does(Step::max))
    offers.add(at, Slip::Kind::term, 1.3, Step::min, a, b, at.smaller(left, right), "takes the larger number");
  if (does(Step::min)) {
    const std::string larger =
        fmt::format(fmt::runtime(at.is_python() ? "max({0}, {1})" : "{0} > {1} ? {0} : {1}"), left, right);
    offers.add(at, Slip::Kind::term, 1.6, Step::max, a, b, larger, "takes the smaller number");
  }
}

}  // namespace tileprobe::tiling
