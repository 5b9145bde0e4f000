#include "cause/logic/stores.h"

#include "cause/logic/locate.h"
#include "cause/logic/misreads.h"
#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

/// The stores into one tensor in one launch.
struct Writes {
  const Event* result = nullptr;
  std::vector<const Event*> stores;
  std::int64_t stored = 0;  ///< Elements, counting those that were overwritten.
  std::int64_t kept = 0;
  bool ascend = true;  ///< Whether later stores of a core go to later places.
};

Writes writes_to(const Program& program, const Event& result) {
  Writes writes{&result};
  std::map<std::uint32_t, std::size_t> last_of_core;
  std::map<StepId, bool> steps;
  for (const flow::Run& run : result.operands[0].runs()) {
    program.tape.split(run, [&](std::size_t index, flow::Run part, std::int64_t) {
      const Event& event = program.tape.events()[index];
      if (event.role != Role::store || event.place.launch != result.place.launch) return;
      writes.kept += part.count;
      steps[program.step_of(event)] = true;
      writes.ascend &= std::exchange(last_of_core[event.place.core], index) <= index;
    });
  }
  for (const auto& [step, is_met] : steps) {
    for (const Event* store : program.steps[step].executions) {
      if (store->place.launch != result.place.launch) continue;
      writes.stores.push_back(store);
      writes.stored += store->count;
    }
  }
  return writes;
}

/// Whether each load behind an element reads later places in later executions, core by core.
bool loads_ascend(const Program& program, const Slice& slice) {
  std::map<StepId, bool> met;
  for (UseIndex use = 0; use < slice.own_uses(); ++use) {
    if (slice.uses[use].load == kUnknown) continue;
    const StepId step = program.step_of(program.tape.event_of(slice.uses[use].load));
    if (std::exchange(met[step], true)) continue;
    std::map<std::uint32_t, Id> last_of_core;
    for (const Event* load : program.steps[step].executions) {
      const Id first = load->operands[0].at(0);
      if (std::exchange(last_of_core[load->place.core], first) > first) return false;
    }
  }
  return true;
}

bool wants_old_content(const Study& study, const Witness& witness, const Hop& hop) {
  const Event* argument = study.program.counterpart(*hop.event);
  if (argument == nullptr) return false;
  const Id old = argument->first + hop.position;
  if (study.has_reference && !witness.wanted().is_leaf()) return false;
  return study.program.tape.value(old) == witness.swap.value;
}

Finding overlong_store(const Program& program, const Event& store, const Event& result, std::int64_t position) {
  Finding finding = finding_at(program, store, Cause::wrong_length);
  finding.message =
      fmt::format("{} writes more of `{}` than is its share", call_of(program, store), tensor_name(result));
  finding.label =
      fmt::format("writes {} elements, and with them {}", store.count, element_of(result, result.first + position));
  finding.fix = "give it the length of the valid data";
  finding.experiment = "with the overwritten elements kept";
  finding.evidence = {{"edit", "length"},
                      {"tensor", tensor_name(result)},
                      {"used", store.count},
                      {"core", std::int64_t{store.place.core}},
                      {"tile", store.place.tile}};
  return finding;
}

}  // namespace

std::optional<StoreFault> store_fault(Study& study, const Graft& graft) {
  const Program& program = study.program;
  const std::vector<Witness> witnesses = witnesses_of(study, graft);
  Writes writes;
  std::vector<Access> misplaced;
  std::optional<Hop> trampled;
  bool has_holes = false, has_survivors = false, spoils_old_content = false;
  for (const Witness& witness : witnesses) {
    const std::vector<Hop> hops = witness.sample->tested.hops_of(witness.swap.use);
    const auto hop = std::ranges::find(hops, Role::result, [](const Hop& one) { return one.event->role; });
    if (hop == hops.end()) return std::nullopt;
    if (writes.result != hop->event) writes = writes_to(program, *hop->event);
    const bool is_written = program.tape.event_of(hop->from).role == Role::store;
    has_holes |= !is_written;
    if (is_written) trampled = *hop;
    if (is_written && wants_old_content(study, witness, *hop)) {
      spoils_old_content = true;
      continue;
    }
    if (!witness.is_telling()) continue;

    const Id found = locate(study, witness, writes.stores);
    if (found == kUnknown) return std::nullopt;
    const Event& store = program.tape.event_of(found);
    const std::optional<std::int64_t> went_to = position_in(hop->operand(), found);
    has_survivors |= went_to.has_value();
    misplaced.push_back({&store, went_to.value_or(hop->position), hop->position, found - store.first});
  }
  if (misplaced.empty() && !spoils_old_content) return std::nullopt;
  StoreFault fault{{graft.mend, {}, graft.misfit}, true};
  if (!has_holes && !has_survivors) {
    // Stores that add to a tensor, or a result that should have stayed, would pass for this too.
    if (misplaced.empty() && writes.kept == total_size(study.failure.wrong)) return std::nullopt;
    fault.explanation.finding =
        overlong_store(program, program.tape.event_of(trampled->from), *writes.result, trampled->position);
    return fault;
  }
  if (has_survivors) std::erase_if(misplaced, [](const Access& access) { return access.used == access.wanted; });
  if (misplaced.empty()) return std::nullopt;
  fault.explanation.finding = misplaced_access(program, *writes.result, misplaced, true);
  fault.is_evident = has_holes || writes.stored > writes.kept || spoils_old_content ||
                     (!writes.ascend && loads_ascend(program, witnesses.front().sample->tested));
  return fault;
}

}  // namespace tileprobe::cause::logic
