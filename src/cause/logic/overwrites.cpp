#include "cause/logic/overwrites.h"

#include <set>

#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

constexpr std::size_t kEventsSearchedForVictims = 512;
constexpr std::size_t kMostReadersCombined = 5;

/// A step, and one of its operands.
using Reader = std::pair<StepId, int>;

/// The address of an element in its core's buffer, if its event wrote one run of bytes.
std::optional<std::int64_t> address_in_buffer(const Event& event, Id id) {
  if (event.written.empty() || event.written.size() * 8 != bits(event.recipe.dtype) * event.count) return std::nullopt;
  return event.written.begin + (id - event.first) * bits(event.recipe.dtype) / 8;
}

/// The element that would lie in the place of one, had its step never written there; or unknown.
Id replaced_by(const Program& program, Id id) {
  const Event& writer = program.tape.event_of(id);
  const std::optional<std::int64_t> address = address_in_buffer(writer, id);
  const std::size_t last = program.tape.index_of(id);
  for (std::size_t index = last; address && index-- > 0 && last - index < kEventsSearchedForVictims;) {
    const Event& event = program.tape.events()[index];
    if (event.place.launch != writer.place.launch || event.place.core != writer.place.core ||
        !event.written.contains(*address) || program.step_of(event) == program.step_of(writer))
      continue;
    if (event.recipe.dtype != writer.recipe.dtype || !address_in_buffer(event, event.first)) break;
    return event.first + (*address - event.written.begin) * 8 / bits(event.recipe.dtype);
  }
  return kUnknown;
}

/// Gives some readers of a step what that step replaced.
class Sparing {
 public:
  Sparing(Study& study, StepId writer) : study_(study), writer_(writer) {}

  std::optional<Explanation> of(std::span<const Reader> readers) {
    Explanation found;
    for (Sample& sample : study_.samples) {
      std::vector<Swap>& swaps = found.mend.swaps[sample.position];
      for (const Reader& reader : readers) std::ranges::copy(swaps_for(sample, reader), std::back_inserter(swaps));
      if (sample.misfit(sample.tested.try_out({}, swaps)) == kNoFit) return std::nullopt;
    }
    const Program& program = study_.program;
    const Slice& slice = study_.samples.front().tested;
    const Swap& swap = found.mend.swaps_for(study_.samples.front()).front();
    found.finding = overwrite_by(program, program.tape.event_of(slice.uses[swap.use].via),
                                 program.tape.event_of(replaced_by(program, slice.uses[swap.use].via)),
                                 *slice.nodes[slice.uses[swap.use].user].event);
    found.misfit = study_.misfit(found.mend);
    return found;
  }

 private:
  const std::vector<Swap>& swaps_for(Sample& sample, const Reader& reader) {
    const auto [entry, is_new] = swaps_.try_emplace({sample.position, reader});
    const Program& program = study_.program;
    Slice& slice = sample.tested;
    for (UseIndex use = 1; is_new && use < slice.own_uses() && study_.may_go_on(); ++use) {
      const Use read = slice.uses[use];
      if (Reader(slice.nodes[read.user].step, slice.slot_of(use)) != reader ||
          program.step_of(program.tape.event_of(read.via)) != writer_)
        continue;
      slice.work += 16;
      const NodeIndex old = slice.add(replaced_by(program, read.via));
      if (old != kNoNode) entry->second.push_back({use, slice.nodes[old].value});
    }
    return entry->second;
  }

  Study& study_;
  StepId writer_;
  std::map<std::pair<std::int64_t, Reader>, std::vector<Swap>> swaps_;
};

/// Of each step that computes into a buffer.
std::map<StepId, std::set<Reader>> readers_of_steps(const Study& study) {
  std::map<StepId, std::set<Reader>> readers;
  for (const Sample& sample : study.samples) {
    const Slice& slice = sample.tested;
    for (UseIndex use = 1; use < slice.own_uses(); ++use) {
      const Event& writer = study.program.tape.event_of(slice.uses[use].via);
      if (writer.written.empty() || writer.role == Role::load || writer.length > 1) continue;
      readers[study.program.step_of(writer)].emplace(slice.nodes[slice.uses[use].user].step, slice.slot_of(use));
    }
  }
  return readers;
}

}  // namespace

std::optional<Explanation> overwritten_too_early(Study& study) {
  for (const auto& [writer, all] : readers_of_steps(study)) {
    const std::vector<Reader> readers(all.begin(), all.end());
    // A write that no reader wants is a step too many. Of many readers, it is the later ones that want the old data.
    Sparing sparing(study, writer);
    const bool combines = readers.size() <= kMostReadersCombined;
    const std::size_t choices = combines ? (std::size_t{1} << readers.size()) - 1 : readers.size();
    for (std::size_t choice = 1; choice < choices && study.may_go_on(); ++choice) {
      std::vector<Reader> spared;
      for (std::size_t i = 0; i < readers.size(); ++i) {
        if (combines ? (choice >> i & 1) != 0 : i >= choice) spared.push_back(readers[i]);
      }
      // What the only step to read it wants is another operand.
      if (spared.back().first == readers.front().first) continue;
      if (auto found = sparing.of(spared)) return found;
    }
  }
  return std::nullopt;
}

std::optional<Finding> overwrite_of(const Program& program, const Event& reader, Id taken, Id wanted) {
  const Event &writer = program.tape.event_of(taken), &victim = program.tape.event_of(wanted);
  if (victim.first >= writer.first || victim.place.core != writer.place.core ||
      program.step_of(victim) == program.step_of(writer) || !writer.written.overlaps(victim.written))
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
