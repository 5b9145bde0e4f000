#include "cause/logic/axes.h"

#include <cmath>

#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

constexpr std::size_t kCrossedSamples = 4;
constexpr std::int64_t kLargestCrossedTile = 1 << 16;

/// The reduction of the elements at one place of each line.
double across(Slice& slice, const Event& event, std::int64_t place) {
  std::vector<double> line;
  for (std::int64_t i = 0; i < event.count && place < event.length; ++i) {
    const NodeIndex node = slice.add(event.operands[0].at(i * event.length + place));
    line.push_back(node == kNoNode ? NAN : slice.nodes[node].value);
  }
  return line.empty() ? NAN : exactly(event, event.recipe, 0, line);
}

/// The tape does not say which of the crossing lines the element would have got, so it tries each.
std::optional<std::vector<Swap>> mending_swaps(Study& study, Sample& sample, StepId step) {
  Slice& slice = sample.tested;
  std::map<const Event*, std::vector<UseIndex>> uses_of;
  for (UseIndex use = 0; use < slice.own_uses(); ++use) {
    if (slice.used(use).step == step && !slice.used(use).is_leaf()) uses_of[slice.used(use).event].push_back(use);
  }
  for (std::int64_t place = 0; !uses_of.empty() && place < uses_of.begin()->first->length && study.may_go_on();
       ++place) {
    std::vector<Swap> swaps;
    for (const auto& [event, uses] : uses_of) {
      const double value = across(slice, *event, place);
      for (const UseIndex use : uses) swaps.push_back({use, value});
    }
    if (sample.misfit(slice.try_out({}, swaps)) == 1) return swaps;
  }
  return std::nullopt;
}

}  // namespace

Finding axis_finding(const Program& program, const Event& event) {
  Finding finding = finding_at(program, event, Cause::formula);
  finding.message = fmt::format("{} runs along the wrong axis", call_of(program, event));
  finding.label = fmt::format("combines {} elements of the wrong axis", event.length);
  finding.fix = "take the other axis";
  return finding;
}

std::optional<Explanation> wrong_axis(Study& study) {
  const Mates mates = study.mates();
  for (const auto& [step, nodes] : nodes_by_step(study.samples.front().tested)) {
    const Event& event = study.program.steps[step].event();
    if (event.recipe.kind != Kind::reduce || !event.is_in_kernel() || event.count < 2 || mates.contains(step) ||
        event.count * event.length > kLargestCrossedTile)
      continue;
    Explanation found{.finding = axis_finding(study.program, event), .misfit = 1};
    const std::span<Sample> samples = study.wrong().first(std::min(kCrossedSamples, study.wrong().size()));
    for (Sample& sample : samples) {
      std::optional<std::vector<Swap>> swaps = mending_swaps(study, sample, step);
      if (!swaps) break;
      found.mend.swaps[sample.position] = std::move(*swaps);
    }
    found.finding.experiment = "with the other axis";
    if (found.mend.swaps.size() == samples.size()) return found;
  }
  return std::nullopt;
}

}  // namespace tileprobe::cause::logic
