#include "cause/logic/departure.h"

#include <set>

#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

// With more lines than this between the last agreement and the next, the first is only a suspect.
constexpr std::size_t kMostLinesInDoubt = 4;

/// The nodes behind a use that agree with nothing, as far back as those that do; in the tape's order.
std::vector<NodeIndex> astray_behind(const Slice& slice, UseIndex top, const Mates& mates) {
  std::vector<bool> is_open(slice.nodes.size());
  is_open[slice.uses[top].node] = true;
  std::vector<NodeIndex> astray;
  for (auto index = slice.computed.rbegin(); index != slice.computed.rend(); ++index) {
    const Node& node = slice.nodes[*index];
    if (!is_open[*index] || mates.contains(node.step)) continue;
    if (node.event->is_in_kernel()) astray.push_back(*index);
    for (UseIndex use = node.first_use; use < node.first_use + node.use_count; ++use)
      is_open[slice.uses[use].node] = true;
  }
  std::ranges::reverse(astray);
  return astray;
}

/// A step that reads data which the reference does not is surely astray, however differently the two are written.
const Event* first_with_stray_data(const Study& study, const Witness& witness, std::span<const NodeIndex> astray) {
  const Slice& slice = witness.sample->tested;
  for (const NodeIndex index : astray) {
    const Node& node = slice.nodes[index];
    for (UseIndex use = node.first_use; use < node.first_use + node.use_count; ++use) {
      const Node& used = slice.used(use);
      if (!used.is_data() || witness.sample->reference.find(used.id) != kNoNode || slice.uses[use].load == kUnknown)
        continue;
      const auto same_tensor = [&](const Node& other) { return other.event == used.event; };
      if (std::ranges::any_of(witness.sample->reference.nodes, same_tensor))
        return &study.program.tape.event_of(slice.uses[use].load);
    }
  }
  return nullptr;
}

}  // namespace

std::optional<Explanation> departure(Study& study, const Graft& graft) {
  const Program& program = study.program;
  const std::vector<Witness> witnesses = witnesses_of(study, graft);
  if (!study.has_reference || witnesses.empty()) return std::nullopt;
  const Witness& witness = witnesses.front();
  const Slice& slice = witness.sample->tested;
  const Event* wanted = witness.wanted().event;
  // A result that the reference just assigns has no steps for the kernel's to disagree with.
  const std::vector<NodeIndex> astray = graft.is_at_root && is_number(*wanted)
                                            ? std::vector<NodeIndex>{}
                                            : astray_behind(slice, witness.swap.use, study.mates());
  const std::vector<Hop> hops = slice.hops_of(witness.swap.use);

  Finding finding;
  if (const Event* load = first_with_stray_data(study, witness, astray)) {
    finding = finding_at(program, *load, Cause::wrong_offset);
    finding.message =
        fmt::format("{} reads elements that the reference does not use for this result", call_of(program, *load));
    finding.label = "reads other elements than the reference";
    finding.fix = "correct the offset or the stride";
  } else if (!astray.empty()) {
    const Event& first = *slice.nodes[astray.front()].event;
    finding = finding_at(program, first, Cause::formula);
    finding.message = fmt::format("{} is the first step that parts from the reference", call_of(program, first));
    finding.label = "has the reference's operands, and gives what the reference never has";
    finding.fix = "compare it, and what follows, with the reference";
    std::set<int> lines;
    for (const NodeIndex index : astray) {
      if (lines.insert(line_of(program, *slice.nodes[index].event)).second && lines.size() <= kMostLinesInDoubt)
        relate_to(finding, program, *slice.nodes[index].event, "differs from the reference too");
    }
    if (lines.size() > kMostLinesInDoubt) finding.evidence.emplace_back("guess", std::int64_t{1});
  } else {
    // All that the kernel computed agrees, so something is left out where the value is taken.
    const auto taker = std::ranges::find_if(
        hops, [&](const Hop& hop) { return hop.event->is_in_kernel() && hop.event->role != Role::result; });
    const bool is_carried_away =
        !witness.taken().is_leaf() && (taker == hops.end() || program.passes_on(*taker->event));
    if (!is_carried_away && (taker == hops.end() || taker->event->role == Role::argument)) return std::nullopt;
    // Of the steps that only hand a number on, the first is nearest to where it should have changed.
    const bool is_handed_on = !is_carried_away && is_number(*witness.taken().event) && program.passes_on(*taker->event);
    const auto first_taker = std::find_if(hops.rbegin(), hops.rend(), [&](const Hop& hop) {
      return hop.event->is_in_kernel() && hop.event->place.site != witness.taken().event->place.site;
    });
    const Event& place = is_carried_away                              ? *witness.taken().event
                         : is_handed_on && first_taker != hops.rend() ? *first_taker->event
                                                                      : *taker->event;
    finding = finding_at(program, place, Cause::formula);
    if (!place.is_in_kernel()) finding.evidence.emplace_back("guess", "the step is the test's own");
    const std::string deed =
        is_number(*wanted) ? "puts in " + number(witness.swap.value) : "computes " + call_of(program, *wanted);
    finding.message = fmt::format("the reference {} {} {}, and the kernel does not", deed,
                                  is_carried_away ? "after" : "before", call_of(program, place));
    finding.label = fmt::format("{} {} where {} is wanted", is_carried_away ? "gives" : "takes",
                                number(witness.taken().value), number(witness.swap.value));
    finding.fix = "add the steps that the reference has here";
    relate_to(finding, program, *witness.taken().event, "gives that value");
  }
  relate_to(finding, program, *wanted, "gives the value that is wanted");
  if (!graft.is_at_root)
    finding.experiment = fmt::format("with the reference's values from line {} put in", line_of(program, *wanted));
  return Explanation{graft.mend, finding, graft.misfit};
}

}  // namespace tileprobe::cause::logic
