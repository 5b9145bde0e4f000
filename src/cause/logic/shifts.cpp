#include "cause/logic/shifts.h"

#include <numeric>
#include <set>

#include "cause/logic/misreads.h"

namespace tileprobe::cause::logic {
namespace {

constexpr std::int64_t kSmallShifts = 64, kRowsTried = 2048;
constexpr std::size_t kShiftedSamples = 6;

/// The uses of a slice that one load serves.
struct Reads {
  Slice* slice;
  std::vector<UseIndex> uses;

  Reads(const Program& program, Slice& of, StepId load) : slice(&of) {
    for (UseIndex use = 0; use < of.own_uses(); ++use) {
      const Use& read = of.uses[use];
      if (read.load != kUnknown && read.argument != kUnknown &&
          program.step_of(program.tape.event_of(read.load)) == load)
        uses.push_back(use);
    }
  }

  /// Empty if that leaves the tensor.
  [[nodiscard]] std::vector<Swap> shifted(const flow::Tape& tape, std::int64_t shift) const {
    std::vector<Swap> swaps;
    for (const UseIndex use : uses) {
      const Id read = slice->uses[use].argument;
      if (!tape.event_of(read).ids().contains(read + shift)) return {};
      swaps.push_back({use, tape.value(read + shift)});
    }
    slice->work += 8 * std::ssize(swaps);
    return swaps;
  }
};

/// Whole rows, the nearest first, and a few elements.
std::vector<std::int64_t> shifts_for(const Event& load, const Event& tensor) {
  std::int64_t row = load.operands[0].runs().front().count;
  if (tensor.label && tensor.label->shape.size() > 1) row = std::gcd(row, tensor.label->shape.back());
  std::vector<std::int64_t> shifts;
  for (std::int64_t n = 1; n <= kRowsTried; ++n) {
    if (n * row < tensor.count) shifts.insert(shifts.end(), {n * row, -n * row});
    if (n <= kSmallShifts && n % row != 0) shifts.insert(shifts.end(), {n, -n});
  }
  return shifts;
}

bool mends_neighbours(const Study& study, const Sample& sample, StepId load, std::int64_t shift) {
  const Failure& failure = study.failure;
  for (const std::int64_t direction : {1, -1}) {
    bool mends = true;
    for (const std::int64_t position : {sample.position + direction, sample.position + 2 * direction}) {
      if (!(mends = position >= 0 && position < failure.actual.size())) break;
      Slice slice(study.program, failure.actual.at(position));
      if (!(mends = slice.is_whole())) break;
      const double value = slice.try_out({}, Reads(study.program, slice, load).shifted(failure.tape, shift));
      const double error = value - failure.tape.value(failure.golden.at(position));
      if (!(mends = std::abs(error) <= 4 * std::max(sample.allowed, sample.noise))) break;
    }
    if (mends) return true;
  }
  return false;
}

std::optional<Explanation> shifts_of(Study& study, StepId step) {
  const flow::Tape& tape = study.program.tape;
  Explanation found{.misfit = 1};
  std::vector<Access> accesses;
  const Event* tensor = nullptr;
  for (Sample& sample : study.wrong().first(std::min(kShiftedSamples, study.wrong().size()))) {
    const Reads reads(study.program, sample.tested, step);
    if (reads.uses.empty()) return std::nullopt;
    const Use read = sample.tested.uses[reads.uses.front()];
    const Event& load = tape.event_of(read.load);
    tensor = &tape.event_of(read.argument);
    const std::vector<std::int64_t> shifts = shifts_for(load, *tensor);
    const auto shift = std::ranges::find_if(shifts, [&](std::int64_t candidate) {
      const std::vector<Swap> swaps = study.may_go_on() ? reads.shifted(tape, candidate) : std::vector<Swap>();
      return !swaps.empty() && sample.misfit(sample.tested.try_out({}, swaps)) < kNoFit &&
             mends_neighbours(study, sample, step, candidate);
    });
    if (shift == shifts.end()) return std::nullopt;
    found.mend.swaps[sample.position] = reads.shifted(tape, *shift);
    const std::int64_t index = read.argument - tensor->first;
    accesses.push_back(
        {&load, index, index + *shift, load.operands[0].at(read.load - load.first) - load.operands[0].at(0)});
  }
  found.finding = misplaced_access(study.program, *tensor, accesses, false);
  return found;
}

}  // namespace

std::optional<Explanation> shifted_load(Study& study) {
  std::set<StepId> loads;
  const Slice& slice = study.samples.front().tested;
  for (const Use& use : std::span(slice.uses).first(slice.own_uses())) {
    if (use.load != kUnknown) loads.insert(study.program.step_of(study.program.tape.event_of(use.load)));
  }
  for (const StepId load : loads) {
    if (auto found = shifts_of(study, load)) return found;
  }
  return std::nullopt;
}

}  // namespace tileprobe::cause::logic
