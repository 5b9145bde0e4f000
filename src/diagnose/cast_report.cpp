#include "diagnose/cast_report.h"

#include <algorithm>

#include "base/error.h"
#include "casts/platform.h"
#include "cause/cast_chains.h"
#include "machine/chip.h"
#include "numeric/mode_names.h"

namespace tileprobe {
namespace {
namespace cast_question {

using casts::Chain;
using casts::Hop;

Chain on_platform(const Chain& direct, const Chip& chip, std::vector<std::string>& assumptions) {
  const Hop wanted = direct.hops.front();
  if (direct.from == wanted.to)
    refuse("{} to {} needs no cast; name two types, or a chain", name(wanted.to), name(wanted.to));
  const auto path = casts::platform_path(direct.from, wanted.to, chip.is_950());
  if (!path) {
    refuse(
        "{} has no instruction that casts {} to {}, and no chain of them that keeps its values; name the hops "
        "yourself, or another --soc",
        chip.name, name(direct.from), name(wanted.to));
  }
  assumptions.push_back(fmt::format("soc: {}", chip.name));
  Chain chain{direct.from};
  for (const DType to : *path) {
    const DType from = chain.hops.empty() ? chain.from : chain.hops.back().to;
    if (casts::platform_overflow(from, to) == Overflow::wrap && wanted.mode.overflow != Overflow::wrap) {
      assumptions.push_back(
          fmt::format("values fit {1}, or {0} → {1} is told to saturate: by itself it wraps", name(from), name(to)));
    }
    chain.hops.push_back({to, wanted.mode});
  }
  return chain;
}

void add_modes(const Chain& chain, std::vector<std::string>& assumptions) {
  const auto modes = [](const Hop& hop) {
    return fmt::format("round: {}, overflow: {}", name(hop.mode.round), name(hop.mode.overflow));
  };
  if (std::ranges::all_of(chain.hops, [&](const Hop& hop) { return modes(hop) == modes(chain.hops.back()); }))
    return assumptions.push_back(modes(chain.hops.back()));
  for (const Hop& hop : chain.hops)
    assumptions.push_back(
        fmt::format("to {}{}: {}", name(hop.to), &hop == &chain.hops.back() ? ", and direct" : "", modes(hop)));
}

/// Other modes for the early hops with which the chain is equal, as the command would be given them.
std::optional<std::string> equal_variant(const Chain& chain) {
  const CastMode last = chain.hops.back().mode;
  for (const Round round : {Round::odd, last.round}) {
    Chain variant = chain;
    for (Hop& hop : std::span(variant.hops).first(chain.hops.size() - 1)) hop.mode.round = round;
    if (decide(variant).is_equal()) return fmt::format("round the early hops in the mode `{}`", name(round));
  }
  return std::nullopt;
}

Finding difference(const Chain& chain, const casts::Counterexample& example) {
  const std::string_view early = name(chain.hops[example.hop].to), target = name(chain.hops.back().to);
  const std::optional<std::string> variant = equal_variant(chain);
  return {
      .cause = example.leaves_range ? Cause::overflow : Cause::round_mode,
      .message = fmt::format(fmt::runtime(example.leaves_range ? "the hop to {} cannot hold a value that comes to it"
                                                               : "the hop to {} rounds before the hop to {} does"),
                             early, target),
      .seen = "counterexample: " + story(chain, example),
      .fix = fmt::format("cast to {} directly, or through a type that holds every {} value{}", target, name(chain.from),
                         variant ? "; or " + *variant + ", which makes this chain equal" : ""),
      .confirmed = true,
      .experiment = "both sides were computed exactly for this value",
      .evidence = cause::evidence_of(chain, example)};
}

}  // namespace cast_question
}  // namespace

Report cast_report(const CastQuestion& question) {
  const Chip chip = find_chip(question.soc);
  casts::Chain chain = casts::parse_chain(
      question.types, {casts::parse_round(question.round), casts::parse_overflow(question.overflow)});
  Report report;
  std::string subject = "The chain " + to_string(chain);
  if (chain.hops.size() == 1) {
    chain = cast_question::on_platform(chain, chip, report.assumptions);
    subject = fmt::format("{} takes {}, which", chip.name, to_string(chain));
  }
  cast_question::add_modes(chain, report.assumptions);
  report.chain.emplace(1, chain.from);
  for (const casts::Hop& hop : chain.hops) report.chain->push_back(hop.to);

  const casts::Decision decision = decide(chain);
  if (decision.counterexample) {
    report.verdict = Verdict::bug;
    report.findings.push_back(cast_question::difference(chain, *decision.counterexample));
    report.summary =
        fmt::format("{} differs from the direct cast: {}.", subject, story(chain, *decision.counterexample));
  } else if (decision.is_equal()) {
    report.verdict = Verdict::pass;
    report.summary = chain.hops.size() == 1
                         ? subject + " is one instruction."
                         : fmt::format("{} equals the direct cast: {}.", subject, reason(chain, decision));
  } else {
    report.summary = subject + " has an early hop that wraps. No counterexample turned up, but that is no proof.";
  }
  return report;
}

}  // namespace tileprobe
