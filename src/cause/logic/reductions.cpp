#include "cause/logic/reductions.h"

#include <fmt/core.h>

#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

/// The rest of the event whose first elements are all that a reduction takes. Empty if it takes any others.
Range left_out_by(const Program& program, const Event& event) {
  if (event.recipe.kind != Kind::reduce || !event.is_in_kernel() || event.count != 1) return {};
  const std::vector<flow::Run>& runs = event.operands[0].runs();
  if (runs.size() != 1 || runs[0].first == kUnknown || runs[0].step != 1) return {};
  const Range given = program.tape.event_of(runs[0].first).ids();
  return runs[0].first == given.begin && runs[0].count < given.size() ? Range{given.begin + runs[0].count, given.end}
                                                                      : Range{};
}

std::vector<Swap> swaps_for_all_of_it(const Program& program, Slice& slice, StepId step) {
  std::vector<Swap> swaps;
  std::map<NodeIndex, double> values;
  for (UseIndex use = 0; use < slice.own_uses(); ++use) {
    const Node node = slice.used(use);
    const Range rest = node.step == step ? left_out_by(program, *node.event) : Range{};
    if (rest.empty()) continue;
    const auto [value, is_new] = values.try_emplace(slice.uses[use].node);
    std::vector<double> line{node.value};
    for (Id id = rest.begin; is_new && id < rest.end; ++id) {
      const NodeIndex more = slice.add(id);
      line.push_back(more == kNoNode ? NAN : slice.nodes[more].value);
    }
    if (is_new) value->second = exactly(*node.event, node.event->recipe, 0, line);
    swaps.push_back({use, value->second});
  }
  return swaps;
}

Finding short_reduction_finding(const Program& program, const Event& event) {
  const Range rest = left_out_by(program, event);
  const Event& source = program.tape.event_of(rest.begin);
  Finding finding = finding_at(program, event, Cause::wrong_length);
  finding.message = fmt::format("{} stops short of the end of its data", call_of(program, event));
  finding.label = fmt::format("takes {} elements of {}", event.length, source.count);
  finding.fix = fmt::format("give it the length that line {} has", line_of(program, source));
  finding.experiment = "with it continued";
  relate_to(finding, program, source, fmt::format("gives {} elements", source.count));
  finding.evidence = {{"edit", "length"}, {"used", event.length}, {"wanted", source.count}};
  return finding;
}

}  // namespace

std::optional<Explanation> short_reduction(Study& study) {
  const Program& program = study.program;
  for (const auto& [step, nodes] : nodes_by_step(study.samples.front().tested)) {
    const Event* cut = nullptr;
    for (const NodeIndex node : nodes) {
      const Event* event = study.samples.front().tested.nodes[node].event;
      if (!left_out_by(program, *event).empty()) cut = event;
    }
    if (cut == nullptr || !study.may_go_on()) continue;
    Explanation found{.finding = short_reduction_finding(program, *cut)};
    for (Sample& sample : study.samples)
      found.mend.swaps[sample.position] = swaps_for_all_of_it(program, sample.tested, step);
    if ((found.misfit = study.misfit(found.mend)) < kNoFit) return found;
  }
  return std::nullopt;
}

}  // namespace tileprobe::cause::logic
