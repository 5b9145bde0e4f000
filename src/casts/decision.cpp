#include "casts/decision.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "casts/steps.h"
#include "numeric/dtype_table.h"

namespace tileprobe::casts {
namespace {

/// Without the early hops that change nothing.
Chain without_exact_hops(const Chain& chain) {
  Chain rest{chain.from};
  for (const Hop& hop : chain.hops) {
    if (&hop == &chain.hops.back() || !keeps(hop, rest.hops.empty() ? chain.from : rest.hops.back().to))
      rest.hops.push_back(hop);
  }
  return rest;
}

/// The same on finite values, without the wraps that the next hop cannot see. Empty if an early hop still wraps.
std::optional<Chain> without_early_wraps(const Chain& chain) {
  Chain rest{chain.from};
  for (Hop hop : chain.hops) {
    while (!rest.hops.empty() && rest.hops.back().wraps()) {
      const Hop early = rest.hops.back();
      const DType before = rest.hops.size() > 1 ? rest.hops.end()[-2].to : chain.from;
      const bool is_one_to_one = !is_float(before) && bits(before) <= bits(early.to);
      if (hop.wraps() ? bits(hop.to) > bits(early.to) : hop.to != DType::boolean || !is_one_to_one) break;
      hop.mode.round = early.mode.round;
      rest.hops.pop_back();
    }
    rest.hops.push_back(hop);
  }
  if (std::any_of(rest.hops.begin(), rest.hops.end() - 1, [](const Hop& hop) { return hop.wraps(); }))
    return std::nullopt;
  return rest;
}

bool differs(const Chain& chain, Exact value) {
  const Hop& last = chain.hops.back();
  return encode(last.to, chain.before_last(value), last.mode) != encode(last.to, value, last.mode);
}

bool is_beyond(DType type, Exact value) {
  const double number = to_double(value);
  const double least = !is_signed(type) ? 0 : is_float(type) ? -largest(type) : -largest(type) - 1;
  return !(number >= least && number <= largest(type));
}

Counterexample example_at(const Chain& chain, std::uint64_t code) {
  Counterexample example{code, {decode(chain.from, code)}, chain.hops.back()(decode(chain.from, code))};
  for (const Hop& hop : chain.hops) example.values.push_back(hop(example.values.back()));
  while (is_same(example.values[example.hop], example.values[example.hop + 1])) ++example.hop;
  example.leaves_range = is_beyond(chain.hops[example.hop].to, example.values.front());
  return example;
}

/// Keeps the counterexample that is the easiest to believe.
class Hunt {
 public:
  explicit Hunt(const Chain& chain) : chain_(chain), other_ties_(chain) {
    for (Hop& hop : other_ties_.hops) {
      if (hop.mode.round == Round::nearest_even || hop.mode.round == Round::nearest_away)
        hop.mode.round = hop.mode.round == Round::nearest_even ? Round::nearest_away : Round::nearest_even;
    }
  }

  /// Gives whether a better one may still turn up.
  bool try_code(std::uint64_t code) {
    const Exact value = decode(chain_.from, code);
    if (!differs(chain_, value)) return true;
    Counterexample example = example_at(chain_, code);
    const int flaws =
        16 * (value.kind != Exact::Kind::finite) + 8 * (to_double(example.values.back()) == to_double(example.direct)) +
        4 * is_beyond(chain_.hops.back().to, value) + 2 * example.leaves_range + !differs(other_ties_, value);
    if (!best || flaws < flaws_) {
      best = std::move(example);
      flaws_ = flaws;
    }
    return flaws_ > 0;
  }

  void try_every_code() {
    for (std::uint64_t code = 0; code >> bits(chain_.from) == 0 && try_code(code);) ++code;
  }

  std::optional<Counterexample> best;

 private:
  const Chain& chain_;
  Chain other_ties_;  ///< A reader who checks by hand may break ties the other way.
  int flaws_ = 0;
};

}  // namespace

Decision decide(const Chain& chain) {
  using enum Decision::Proof;
  const Chain inexact = without_exact_hops(chain);
  if (inexact.hops.size() == 1) return {exact_hops};
  const std::optional<Chain> monotone = without_early_wraps(inexact);
  Hunt hunt(chain);
  const bool tries_all = bits(chain.from) <= (monotone ? 8 : 16);
  if (tries_all) {
    hunt.try_every_code();
  } else {
    visit_steps(monotone.value_or(inexact), chain.hops.back(), [&](std::uint64_t code) { return hunt.try_code(code); });
  }
  if (hunt.best) return {none, std::move(hunt.best)};
  return {tries_all ? every_value : monotone ? every_step : none};
}

std::string reason(const Chain& chain, const Decision& decision) {
  if (decision.proof == Decision::Proof::exact_hops)
    return fmt::format("every {} value comes to the last hop unchanged, so it is rounded once at most",
                       name(chain.from));
  if (decision.proof == Decision::Proof::every_value)
    return fmt::format("the two agree on every {} value", name(chain.from));
  return fmt::format(
      "an early hop changes some {} values, but never so that {} can tell: the two agree at every step of either",
      name(chain.from), name(chain.hops.back().to));
}

std::string story(const Chain& chain, const Counterexample& example) {
  std::string text = spelling(example.values.front()) + " becomes ";
  for (std::size_t hop = 0; hop < chain.hops.size(); ++hop) {
    text += fmt::format("{}{} in {}",
                        hop == 0                      ? ""
                        : hop + 1 < chain.hops.size() ? ", "
                                                      : " and then ",
                        spelling(example.values[hop + 1]), name(chain.hops[hop].to));
  }
  return fmt::format("{}, but the direct cast gives {}", text, spelling(example.direct));
}

std::string spelling(Exact value) {
  if (value.kind == Exact::Kind::nan) return "nan";
  const Exact whole = Hop{value.negative ? DType::i64 : DType::u64, {}}(value);
  if (!is_same(whole, value)) return fmt::format("{}", to_double(value));
  return fmt::format("{}{}", whole.negative ? "-" : "", whole.significand);
}

}  // namespace tileprobe::casts
