#include "cause/logic/sources.h"

#include "cause/logic/locate.h"
#include "cause/logic/overwrites.h"
#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

constexpr std::size_t kEventsSearchedBack = 48, kMostOverwritten = 4, kSourceWitnesses = 4;

/// The events of the same core and launch that came shortly before one, the latest first.
template <typename Predicate>
std::vector<const Event*> shortly_before(const flow::Tape& tape, const Event& later, Predicate&& holds) {
  std::vector<const Event*> events;
  const std::size_t last = later.index;
  for (std::size_t index = last; index-- > 0 && last - index < kEventsSearchedBack;) {
    const Event& event = tape.events()[index];
    if (event.place.launch == later.place.launch && event.place.core == later.place.core && holds(event))
      events.push_back(&event);
  }
  return events;
}

/// A write that nothing else needs is a step too many, rather than one in the wrong buffer.
bool serves_another_step(const Witness& witness) {
  const Slice& slice = witness.sample->tested;
  const Use& own = slice.uses[witness.swap.use];
  return std::ranges::any_of(std::span(slice.uses).first(slice.own_uses()).subspan(1), [&](const Use& other) {
    return slice.nodes[other.node].event == witness.taken().event &&
           (own.user == kNoNode || slice.nodes[other.user].step != slice.nodes[own.user].step);
  });
}

std::optional<Finding> overwritten_source(const Study& study, const Witness& witness) {
  const Program& program = study.program;
  for (const Hop& hop : witness.sample->tested.hops_of(witness.swap.use)) {
    const Event& writer = program.tape.event_of(hop.from);
    if (writer.written.empty()) continue;
    std::vector<const Event*> victims = shortly_before(
        program.tape, writer, [&](const Event& event) { return event.written.overlaps(writer.written); });
    victims.resize(std::min(victims.size(), kMostOverwritten));
    const Id wanted =
        writer.role != Role::load && serves_another_step(witness) ? locate(study, witness, victims) : kUnknown;
    const bool is_same_lane =
        wanted != kUnknown && wanted - program.tape.event_of(wanted).first == hop.from - writer.first;
    return is_same_lane ? overwrite_of(program, *hop.event, hop.from, wanted) : std::nullopt;
  }
  return std::nullopt;
}

/// Edits find the wrong operand of an op that computes. This finds that of one that only hands it on.
std::optional<Finding> other_value(const Study& study, const Witness& witness) {
  const Program& program = study.program;
  std::vector<Hop> hops = program.hops_behind(witness.sample->tested.uses[witness.swap.use].via);
  std::erase_if(hops, [](const Hop& hop) {
    return !hop.event->is_in_kernel() || hop.event->role == Role::result || hop.event->role == Role::argument;
  });
  if (hops.empty() || witness.taken().is_leaf()) return std::nullopt;
  const Event &taken = *witness.taken().event, &taker = *hops.back().event;
  const Id wanted = locate(study, witness, shortly_before(program.tape, taker, [&](const Event& event) {
                             return !program.passes_on(event) && !event.operands.empty() &&
                                    program.step_of(event) != program.step_of(taken) && event.count == taken.count;
                           }));
  if (wanted == kUnknown || wanted - program.tape.event_of(wanted).first != witness.taken().id - taken.first)
    return std::nullopt;
  const Event& maker = program.tape.event_of(wanted);
  const auto is_wanted = [&](const flow::Ids& operand) {
    return program.origin_of(operand.at(witness.taken().id - taken.first)) == wanted;
  };
  if (taken.length == 1 && std::ranges::any_of(taken.operands, is_wanted) && !serves_another_step(witness))
    return std::nullopt;  // A step too many.
  if (auto overwrite = overwrite_of(program, taker, witness.taken().id, wanted)) return overwrite;
  Finding finding = finding_at(program, taker, Cause::formula);
  finding.message = fmt::format("{} takes the result of line {} where that of line {} is wanted",
                                call_of(program, taker), line_of(program, taken), line_of(program, maker));
  finding.label = "takes the wrong operand";
  finding.fix = fmt::format("give it the result of {} in line {}", call_of(program, maker), line_of(program, maker));
  finding.experiment = "with that operand";
  relate_to(finding, program, maker, "gives the value that is wanted");
  finding.evidence = {{"edit", "operand"},
                      {"operand", std::int64_t{0}},
                      {"used_line", std::int64_t{line_of(program, taken)}},
                      {"wanted_line", std::int64_t{line_of(program, maker)}}};
  return finding;
}

}  // namespace

std::optional<Explanation> mistaken_source(Study& study, std::span<const Graft> grafts) {
  for (const Graft& graft : grafts) {
    std::vector<Witness> witnesses = witnesses_of(study, graft);
    if (!graft.is_at_root) std::erase_if(witnesses, [](const Witness& witness) { return !witness.is_telling(); });
    witnesses.resize(std::min(witnesses.size(), kSourceWitnesses));
    for (const auto detect : {overwritten_source, other_value}) {
      std::optional<Finding> finding;
      for (const Witness& witness : witnesses) {
        if (!(finding = detect(study, witness))) break;
      }
      if (finding) return Explanation{graft.mend, std::move(*finding), graft.misfit};
    }
  }
  return std::nullopt;
}

}  // namespace tileprobe::cause::logic
