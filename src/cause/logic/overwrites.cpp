#include "cause/logic/overwrites.h"

#include <set>

#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

/// The use by which a node takes the very element that its result replaces, or -1.
UseIndex replaced_by(const Program& program, const Slice& slice, const Node& node) {
  for (UseIndex use = node.first_use; node.event->length == 1 && use < node.first_use + node.use_count; ++use) {
    if (program.tape.event_of(slice.uses[use].via).written.overlaps(node.event->written)) return use;
  }
  return -1;
}

/// Gives the readers of a step, from one on, what that step replaced.
Explanation spare_readers(Study& study, StepId writer, StepId first_reader) {
  const Program& program = study.program;
  Explanation found;
  for (Sample& sample : study.samples) {
    const Slice& slice = sample.tested;
    for (UseIndex use = 1; use < slice.own_uses(); ++use) {
      const Node &node = slice.used(use), &reader = slice.nodes[slice.uses[use].user];
      const UseIndex old = node.step == writer && reader.step >= first_reader ? replaced_by(program, slice, node) : -1;
      if (old < 0) continue;
      if (found.mend.swaps.empty())
        found.finding = overwrite_by(program, *node.event, program.tape.event_of(slice.uses[old].via), *reader.event);
      found.mend.swaps[sample.position].push_back({use, slice.used(old).value});
    }
  }
  if (!found.mend.swaps.empty()) found.misfit = study.misfit(found.mend);
  return found;
}

}  // namespace

std::optional<Explanation> overwritten_in_place(Study& study) {
  const Slice& slice = study.samples.front().tested;
  std::map<StepId, std::set<StepId>> readers;
  for (UseIndex use = 1; use < slice.own_uses(); ++use) {
    const Node& node = slice.used(use);
    if (replaced_by(study.program, slice, node) >= 0) readers[node.step].insert(slice.nodes[slice.uses[use].user].step);
  }
  for (const auto& [writer, steps] : readers) {
    for (auto reader = std::next(steps.begin()); reader != steps.end() && study.may_go_on(); ++reader) {
      if (Explanation found = spare_readers(study, writer, *reader); found.misfit < kNoFit) return found;
    }
  }
  return std::nullopt;
}

std::optional<Finding> overwrite_of(const Program& program, const Event& reader, Id taken, Id wanted) {
  const Event &writer = program.tape.event_of(taken), &victim = program.tape.event_of(wanted);
  if (victim.first >= writer.first || victim.place.core != writer.place.core ||
      !writer.written.overlaps(victim.written))
    return std::nullopt;
  return overwrite_by(program, writer, victim, reader);
}

Finding overwrite_by(const Program& program, const Event& writer, const Event& victim, const Event& reader) {
  Finding finding = finding_at(program, writer, Cause::clobbered_source);
  finding.message = fmt::format("{} overwrites data that {} in line {} still needs", call_of(program, writer),
                                call_of(program, reader), line_of(program, reader));
  finding.label = fmt::format("overwrites the result of line {}", line_of(program, victim));
  finding.fix = "write to a buffer of its own";
  finding.experiment = "with the overwritten values kept";
  relate_to(finding, program, victim, "gives the values that are lost");
  relate_to(finding, program, reader, "reads them afterwards");
  return finding;
}

}  // namespace tileprobe::cause::logic
