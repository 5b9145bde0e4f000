#include "cause/cast_chains.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "cause/precision/sample.h"

namespace tileprobe::cause {
namespace {

constexpr std::int64_t kElementsFollowed = 4;
constexpr std::size_t kLongestChain = 8;
constexpr std::size_t kMostChains = 16;

struct TapedChain {
  casts::Chain casts;
  std::vector<Location> lines;  ///< Of the hops that have one.
};

bool is_kernel_cast(const flow::Event& event) { return event.recipe.kind == flow::Kind::cast && event.is_in_kernel(); }

/// The casts that end in this element, with only moves between them. Marks the events before the last as `inner`.
TapedChain chain_ending_at(const flow::Tape& tape, flow::Id id, std::set<const flow::Event*>& inner) {
  TapedChain chain;
  while (id != flow::kUnknown && is_kernel_cast(tape.event_of(id)) && chain.casts.hops.size() < kLongestChain) {
    const flow::Event& event = tape.event_of(id);
    const flow::Id operand = event.operands.front().at(id - event.first);
    if (operand == flow::kUnknown) break;
    if (!chain.casts.hops.empty()) inner.insert(&event);
    chain.casts.hops.insert(chain.casts.hops.begin(),
                            {event.recipe.dtype, {event.recipe.round, event.recipe.overflow}});
    chain.casts.from = tape.event_of(operand).recipe.dtype;
    const std::vector<Location>& lines = tape.sites.lines(event.place.site);
    if (!lines.empty()) chain.lines.insert(chain.lines.begin(), lines.front());
    id = tape.unmoved(operand);
  }
  return chain;
}

/// Each once, however many tiles go through it.
std::vector<TapedChain> chains_behind_wrong(const Failure& failure) {
  const flow::Tape& tape = failure.tape;
  flow::Ids wrong;
  for (const std::int64_t position : precision::spread_over(failure.wrong, kElementsFollowed))
    wrong.append(failure.actual.at(position));
  std::map<std::size_t, flow::Id> casts;  // An element of each event.
  for (const Range range : flow::cone_of(tape, flow::set_of(wrong))) {
    tape.split({range.begin, 1, range.size()}, [&](std::size_t index, flow::Run part, std::int64_t) {
      if (is_kernel_cast(tape.events()[index])) casts.emplace(index, part.first);
    });
  }
  std::vector<TapedChain> chains;
  std::set<const flow::Event*> inner;
  for (auto cast = casts.rbegin(); cast != casts.rend() && chains.size() < kMostChains; ++cast) {
    if (inner.contains(&tape.events()[cast->first])) continue;
    TapedChain chain = chain_ending_at(tape, cast->second, inner);
    const auto is_alike = [&](const TapedChain& other) {
      return other.lines == chain.lines && to_string(other.casts) == to_string(chain.casts);
    };
    if (chain.casts.hops.size() > 1 && !chain.lines.empty() && std::ranges::none_of(chains, is_alike))
      chains.push_back(std::move(chain));
  }
  return chains;
}

Finding clearance(const TapedChain& chain, const casts::Decision& decision) {
  return {.cause = Cause::round_mode,
          .message = fmt::format("the chain of casts {} is not at fault: it gives the bits of the direct cast",
                                 to_string(chain.casts)),
          .location = chain.lines.back(),
          .label = "ends the chain",
          .confirmed = true,
          .experiment = reason(chain.casts, decision),
          .evidence = {{"chain", to_string(chain.casts)}, {"cleared", "equals the direct cast"}, {"risk", 0.0}}};
}

/// A number, where JSON can hold it exactly.
Evidence::value_type::second_type as_evidence(DType dtype, Exact value) {
  if (is_float(dtype)) return to_double(value);
  const casts::Hop to_int64{DType::i64, {}};
  if (!casts::is_same(to_int64(value), value)) return casts::spelling(value);
  return static_cast<std::int64_t>(encode(DType::i64, value));
}

}  // namespace

std::vector<Finding> judge_cast_chains(const Failure& failure, std::vector<Finding>& findings) {
  std::vector<Finding> notes;
  for (const TapedChain& chain : chains_behind_wrong(failure)) {
    if (!failure.has_time()) break;
    const casts::Decision decision = decide(chain.casts);
    // Nobody suspects a chain that only widens, or that comes back to where it began.
    if (decision.is_equal() && !keeps(chain.casts.hops.back(), chain.casts.from))
      notes.push_back(clearance(chain, decision));
    if (!decision.counterexample) continue;
    for (Finding& finding : findings) {
      const bool blames_early_hop =
          finding.location && std::count(chain.lines.begin(), chain.lines.end() - 1, *finding.location) > 0;
      const Cause cause = decision.counterexample->leaves_range ? Cause::overflow : Cause::round_mode;
      if (!blames_early_hop || finding.cause != cause ||
          std::ranges::count(finding.evidence, "chain", &Evidence::value_type::first) > 0)
        continue;
      std::ranges::move(evidence_of(chain.casts, *decision.counterexample), std::back_inserter(finding.evidence));
      finding.seen += fmt::format("{}The chain {} is not the direct cast: {}.",
                                  finding.seen.empty()          ? ""
                                  : finding.seen.ends_with('.') ? " "
                                                                : ". ",
                                  to_string(chain.casts), story(chain.casts, *decision.counterexample));
    }
  }
  return notes;
}

Evidence evidence_of(const casts::Chain& chain, const casts::Counterexample& example) {
  const DType target = chain.hops.back().to;
  return {{"chain", to_string(chain)},
          {"counterexample", as_evidence(chain.from, example.values.front())},
          {"counterexample_bits", fmt::format("0x{:0{}X}", example.code, bits(chain.from) / 4)},
          {"chained", as_evidence(target, example.values.back())},
          {"direct", as_evidence(target, example.direct)}};
}

}  // namespace tileprobe::cause
