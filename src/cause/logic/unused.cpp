#include "cause/logic/unused.h"

#include <set>

#include <fmt/format.h>

#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

constexpr std::size_t kEventsSearchedForTakers = 256;

/// The steps that the wrong samples pass through, moves and casts among them.
std::set<StepId> steps_on_the_way(Study& study) {
  std::set<StepId> steps;
  const Slice& slice = study.samples.front().tested;
  for (UseIndex use = 0; use < slice.own_uses(); ++use) {
    for (const Hop& hop : slice.hops_of(use)) steps.insert(study.program.step_of(*hop.event));
  }
  return steps;
}

/// Whether a step computes or loads something in every execution, and always for nothing.
bool is_in_vain(const Program& program, const Step& step) {
  const Event& event = step.event();
  const bool gives_value = !event.operands.empty() && (event.role == Role::none || event.role == Role::load);
  return event.is_in_kernel() && gives_value &&
         std::ranges::all_of(step.executions, [&](const Event* each) { return program.is_unused(*each); });
}

/// Those that the first wrong sample comes from. A suite has those of other cases too.
std::set<std::int32_t> failed_launches(const Study& study) {
  const Slice& slice = study.samples.front().tested;
  std::set<std::int32_t> launches;
  for (UseIndex use = 0; use < slice.own_uses(); ++use) launches.insert(slice.used(use).event->place.launch);
  for (const Hop& hop : slice.hops_of(Slice::kRoot)) launches.insert(hop.event->place.launch);
  return launches;
}

const Event* first_execution_in(const std::set<std::int32_t>& launches, const Step& step) {
  const auto found =
      std::ranges::find_if(step.executions, [&](const Event* each) { return launches.contains(each->place.launch); });
  return found == step.executions.end() ? nullptr : *found;
}

/// Whether a later event takes any of its results, be it for nothing.
bool is_taken(const flow::Tape& tape, const Event& event) {
  const std::size_t end = std::min(event.index + kEventsSearchedForTakers, tape.events().size());
  for (std::size_t index = event.index + 1; index < end; ++index) {
    if (std::ranges::count(tape.sources_of(index), event.index) > 0) return true;
  }
  return false;
}

/// The first event of the next line that takes an operand, if it is of use.
const Event* successor_of(const Program& program, const Event& unused) {
  const auto& events = program.tape.events();
  for (std::size_t index = unused.index + 1; index < events.size(); ++index) {
    const Event& next = events[index];
    if (next.place.launch != unused.place.launch || next.place.core != unused.place.core) break;
    if (next.operands.empty()) continue;
    const bool is_own_statement = line_of(program, next) == line_of(program, unused);
    return program.is_unused(next) || is_own_statement || next.role == Role::load || next.role == Role::result ? nullptr
                                                                                                               : &next;
  }
  return nullptr;
}

/// The store of a sample that no op has computed, or nothing.
std::optional<Hop> store_of_uncomputed(const Sample& sample) {
  const std::vector<Hop> hops = sample.tested.hops_of(Slice::kRoot);
  const auto store = std::ranges::find(hops, Role::store, [](const Hop& hop) { return hop.event->role; });
  return store != hops.end() && sample.tested.used(Slice::kRoot).is_leaf() ? std::optional(*store) : std::nullopt;
}

/// Gives each sample `op` of what is stored and of a step's last result before that. Empty if one has no such result.
Mend combined_with(Study& study, StepId step, Op op) {
  Mend mend;
  const Partner partner{step};
  for (Sample& sample : study.wrong()) {
    const std::optional<Hop> store = store_of_uncomputed(sample);
    const Event* execution = store ? partner.execution_for(study.program, *store->event) : nullptr;
    const NodeIndex node = execution != nullptr
                               ? sample.tested.add(partner.element(*execution, store->position, store->event->count))
                               : kNoNode;
    if (node == kNoNode) return {};
    const double value = exactly(op, sample.tested.value(), sample.tested.nodes[node].value);
    mend.swaps[sample.position] = {{Slice::kRoot, value}};
  }
  return mend;
}

}  // namespace

std::optional<Explanation> unfinished_result(Study& study) {
  const Program& program = study.program;
  if (study.wrong().size() < kValuesThatTestAFit || !store_of_uncomputed(study.samples.front())) return std::nullopt;
  for (auto step = static_cast<StepId>(program.steps.size()); step-- > 0 && study.may_go_on();) {
    if (!is_in_vain(program, program.steps[step])) continue;
    for (const Op op : {Op::add, Op::sub, Op::mul, Op::div, Op::max, Op::min}) {
      Explanation found{combined_with(study, step, op)};
      if (found.mend.swaps.empty() || (found.misfit = study.misfit(found.mend)) == kNoFit) continue;
      const Event &store = *store_of_uncomputed(study.samples.front())->event, &unused = program.steps[step].event();
      const int line = line_of(program, unused);
      found.finding = finding_at(program, store, Cause::formula);
      found.finding.message = fmt::format("a step is left out before {}: `{}` with the result of line {}",
                                          call_of(program, store), name(op), line);
      found.finding.label = "takes a value that lacks a step";
      found.finding.fix = fmt::format("store `{}` of that value and the result of line {}", name(op), line);
      found.finding.experiment = "with that step added";
      relate_to(found.finding, program, unused, "gives a value that nothing uses");
      return found;
    }
  }
  return std::nullopt;
}

std::optional<Explanation> passed_over_value(Study& study) {
  const Program& program = study.program;
  if (!study.has_reference) return std::nullopt;
  const std::set<std::int32_t> launches = failed_launches(study);
  for (const Step& step : program.steps) {
    const Event* unused = is_in_vain(program, step) ? first_execution_in(launches, step) : nullptr;
    const Event* next = unused != nullptr ? successor_of(program, *unused) : nullptr;
    if (next == nullptr || is_taken(program.tape, *unused) ||
        !steps_on_the_way(study).contains(program.step_of(*next)) || study.mates().contains(program.step_of(*next)))
      continue;
    const int line = line_of(program, step.event());
    Finding finding = finding_at(program, *next, Cause::formula);
    finding.message =
        fmt::format("{} passes over the result of line {}, which nothing uses", call_of(program, *next), line);
    finding.label = "gives what the reference never has";
    finding.fix = fmt::format("see whether it should take the result of line {}", line);
    relate_to(finding, program, step.event(), "gives a value that nothing uses");
    return Explanation{.finding = std::move(finding)};
  }
  return std::nullopt;
}

}  // namespace tileprobe::cause::logic
