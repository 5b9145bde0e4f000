#include "cause/logic/study.h"

#include <cmath>
#include <set>

#include "cause/logic/wording.h"
#include "numeric/same.h"

namespace tileprobe::cause::logic {
namespace {

constexpr int kSpreadSamples = 10;
// Past this many uses it takes no more than the fewest samples.
constexpr std::size_t kUsesOfAllSamples = 200'000;
constexpr std::size_t kFewestSamples = 5;
constexpr std::size_t kMostUsesOfEcho = 500'000;
constexpr double kNoisesOfEcho = 4;
constexpr std::size_t kMatchedSamples = 6;
constexpr std::size_t kProbesOfAStep = 8;
constexpr double kFinestGrain = 5e-6;  // A compiler folds 1 - 0.999f no better.

std::int64_t nth_of(const Ranges& set, std::int64_t n) {
  for (const Range range : set) {
    if (n < range.size()) return range.begin + n;
    n -= range.size();
  }
  return -1;
}

/// Steps of the golden ratio fall in step with no tile.
std::int64_t spread_over(const Ranges& set, int n) {
  const double share = std::fmod(0.31 + n * 0.6180339887498949, 1.0);
  return nth_of(set, static_cast<std::int64_t>(share * static_cast<double>(total_size(set))));
}

/// The most telling first; -1 stands for none.
std::vector<std::int64_t> positions_to_sample(const Failure& failure) {
  const Ranges &wrong = failure.wrong, right = subtract({{0, failure.actual.size()}}, wrong);
  const auto& worst = failure.comparison.worst_mismatch;
  std::vector<std::int64_t> positions{spread_over(wrong, 0), wrong.front().begin, wrong.back().end - 1,
                                      spread_over(right, 0)};
  if (worst && contains(wrong, worst->flat)) positions.push_back(worst->flat);
  for (int n = 1; n <= kSpreadSamples; ++n)
    positions.insert(positions.end(), {spread_over(wrong, n), spread_over(right, n)});
  positions.insert(positions.end(), {wrong.front().begin - 1, wrong.front().end - 1, wrong.front().end});
  return positions;
}

/// The relative error of a value that is known only as it was rounded.
double grain_of(const Program& program, const Node& node) {
  const flow::Recipe& recipe = node.event->recipe;
  if (!is_float(recipe.dtype) || program.is_input(*node.event) || node.event->role == Role::garbage) return 0;
  // A constant with very few digits was written so, and one with very many was never rounded.
  if (recipe.kind == Kind::constant &&
      (to_digits(node.value, 2) == node.value || to_digits(node.value, 9) != node.value) &&
      node.value != program.tape.value(node.id))
    return 0;
  if (!node.is_leaf() && recipe.kind != Kind::opaque) return 0;
  int exponent = 0;
  const double digits = std::frexp(node.value, &exponent) * 32;
  return digits == std::floor(digits) ? 0 : epsilon(recipe.dtype);
}

double distance(double value, double target) {
  if (is_same_number(value, target)) return 0;
  return std::isfinite(value - target) ? std::abs(value - target) : kNoFit;
}

bool fails_as_recorded(const Failure& failure, std::int64_t position) {
  const double golden = failure.tape.value(failure.golden.at(position));
  const double error = distance(failure.tape.value(failure.actual.at(position)), golden);
  const Tolerance& tolerance = failure.comparison.tolerance;
  return error == kNoFit || error > tolerance.atol + tolerance.rtol * std::abs(golden);
}

struct Values {
  std::vector<double> sorted;
  double scale = 0;
};

Values values_of(const Slice& slice, const std::vector<NodeIndex>& nodes) {
  Values values;
  for (const NodeIndex node : nodes) {
    const double value = slice.nodes[node].value;
    if (!std::isnan(value)) values.sorted.push_back(value);
  }
  std::ranges::sort(values.sorted);
  if (values.sorted.size() > 1) {
    const double spread = values.sorted[values.sorted.size() * 3 / 4] - values.sorted[values.sorted.size() / 4];
    values.scale = std::isfinite(spread) ? spread / static_cast<double>(values.sorted.size()) : 0;
  }
  return values;
}

/// The steps of the reference that have the values of these nodes. A single value may be the last of a running one.
std::set<StepId> steps_alike(const Study& study, Slice& tested, const std::vector<NodeIndex>& nodes,
                             const std::map<StepId, Values>& reference) {
  std::set<StepId> steps;
  for (const auto& [step, values] : reference) {
    if (values.sorted.empty() || values.sorted.size() > 4 * nodes.size()) continue;
    const std::size_t probes = values.sorted.size() == 1 ? 1 : std::min(kProbesOfAStep, nodes.size());
    bool holds = true;
    for (std::size_t i = 0; i < probes && holds; ++i) {
      const double value =
          tested.tried(nodes[nodes.size() - 1 - i * (nodes.size() - 1) / std::max<std::size_t>(probes - 1, 1)]);
      const auto above = std::ranges::lower_bound(values.sorted, value);
      holds = (above != values.sorted.end() && study.is_alike(value, *above, values.scale)) ||
              (above != values.sorted.begin() && study.is_alike(value, above[-1], values.scale));
    }
    if (holds) steps.insert(step);
  }
  return steps;
}

}  // namespace

double Sample::misfit(double value) const {
  const double error = distance(value, target);
  return error <= noise ? 1 : error <= allowed ? error / std::max(noise, 1e-300) : kNoFit;
}

std::span<const Swap> Mend::swaps_for(const Sample& sample) const {
  const auto found = swaps.find(sample.position);
  return found == swaps.end() ? std::span<const Swap>() : found->second;
}

Study::Study(const Failure& failed, const Program& programs, std::span<const std::int64_t> urgent)
    : failure(failed), program(programs) {
  std::vector<std::int64_t> positions = positions_to_sample(failure);
  positions.insert(positions.begin(), urgent.begin(), urgent.end());
  std::set<std::int64_t> taken;
  std::size_t size = 0;
  for (const std::int64_t position : positions) {
    const bool has_enough = size > (samples.size() < kFewestSamples ? 2 * Slice::kMaxUses : kUsesOfAllSamples);
    if (has_enough || !may_go_on()) break;
    if (position < 0 || position >= failure.actual.size() || !taken.insert(position).second) continue;
    // Those that fail for another cause would speak against every mend.
    if (!contains(failure.wrong, position) && fails_as_recorded(failure, position)) continue;
    Sample sample{position, {program, failure.actual.at(position)}, {program, failure.golden.at(position)}};
    size += sample.tested.work / 8 + sample.reference.work / 8;
    if (!sample.tested.is_whole() || !sample.reference.is_whole()) continue;
    const Node& golden = sample.reference.used(Slice::kRoot);
    has_reference |= !golden.is_leaf() || program.is_input(*golden.event);
    sample.target = golden.value;
    sample.smooth_target = sample.tested.rounds() ? sample.reference.try_out({}, {}, true) : golden.value;
    samples.push_back(std::move(sample));
  }
  set_bounds();
  sort_samples();
  make_echo();
}

void Study::make_echo() {
  if (!has_reference || wrong().empty() || wrong().size() >= kValuesThatTestAFit) return;
  const Sample& model = samples.front();
  const auto is_fixed = [](const Node& node) {
    return node.event->recipe.kind == Kind::opaque || node.event->role == Role::lost;
  };
  for (const Slice* slice : {&model.tested, &model.reference}) {
    if (slice->uses.size() > kMostUsesOfEcho || std::ranges::any_of(slice->nodes, is_fixed)) return;
  }
  echo_ = {model.position,
           {program, failure.actual.at(model.position), Slice::Inputs::shaken},
           {program, failure.golden.at(model.position), Slice::Inputs::shaken}};
  echo_->target = echo_->reference.value();
  echo_->noise = kNoisesOfEcho * model.noise;
}

bool Study::holds_on_other_inputs(std::span<const Edit> edits) {
  return echo_ && echo_->misfit(echo_->tested.try_out(edits)) == 1;
}

void Study::set_bounds() {
  std::vector<double> sizes, roundings;
  grain = kFinestGrain;
  for (const Sample& sample : samples) {
    for (const Slice* slice : {&sample.tested, &sample.reference}) {
      for (const Node& node : slice->nodes) grain = std::max(grain, grain_of(program, node));
    }
    if (std::isfinite(sample.target) && sample.target != 0) sizes.push_back(std::abs(sample.target));
    const double exact = sample.tested.value(), recorded = program.tape.value(failure.actual.at(sample.position));
    if (std::isfinite(recorded / exact)) roundings.push_back(std::abs(recorded / exact - 1));
  }
  const auto median = [](std::vector<double>& values) {
    std::ranges::sort(values);
    return values.empty() ? 0.0 : values[values.size() / 2];
  };
  // A golden that is mere data was rounded on its way, probably no worse than the kernel's result.
  const double relative = 2 * grain + (has_reference ? 0 : 4 * median(roundings)), typical = median(sizes);
  const Tolerance& tolerance = failure.comparison.tolerance;
  for (Sample& sample : samples) {
    const double size = std::isfinite(sample.target) ? std::abs(sample.target) : 0;
    sample.allowed = tolerance.atol + tolerance.rtol * size;
    sample.noise = is_float(failure.comparison.golden_dtype) ? relative * (size + typical) : 1e-9;
    const double error = distance(sample.tested.value(), sample.target);
    if (!contains(failure.wrong, sample.position)) {
      if (error < kNoFit) sample.allowed = std::max(sample.allowed, error);
    } else if (error > relative * size / 2) {
      // It may have failed with the help of rounding; then a mend must still take most of this away.
      sample.noise = std::min(sample.noise, error / 4);
      // A loose test also lets nonsense through, such as a constant output, which the reference can rule out.
      const double kept = has_reference ? 0.25 : 0.9;
      if (error > sample.allowed / 2) sample.allowed = std::min(sample.allowed, error * kept);
    }
  }
}

void Study::sort_samples() {
  for (Sample& sample : samples) sample.is_wrong = sample.misfit(sample.tested.value()) == kNoFit;
  std::ranges::stable_partition(samples, &Sample::is_wrong);
}

std::span<Sample> Study::wrong() { return std::span(samples).first(std::ranges::count_if(samples, &Sample::is_wrong)); }

bool Study::are_targets_assigned() {
  return has_reference && std::ranges::all_of(wrong(), [](const Sample& sample) {
           return is_number(*sample.reference.used(Slice::kRoot).event);
         });
}

double Study::misfit(const Mend& mend) {
  double worst = 1;
  for (Sample& sample : samples) {
    // One that passes by a narrow margin says nothing against swaps that were made only for others.
    if (!sample.is_wrong && mend.edits.empty() && mend.swaps_for(sample).empty()) continue;
    worst = std::max(worst, sample.misfit(sample.tested.try_out(mend.edits, mend.swaps_for(sample))));
    if (worst == kNoFit) break;
  }
  return worst;
}

std::size_t Study::count_mended(const Mend& mend) {
  std::size_t count = 0;
  for (Sample& sample : samples) {
    const double misfit = sample.misfit(sample.tested.try_out(mend.edits, mend.swaps_for(sample)));
    if (!sample.is_wrong && misfit == kNoFit) return 0;
    count += sample.is_wrong && misfit == 1 ? 1 : 0;
  }
  return count;
}

bool Study::is_alike(double one, double other, double scale) const {
  return one == other || (std::isfinite(one) && std::abs(one - other) <= 4 * grain * (std::abs(one) + scale));
}

Mates Study::mates(const Mend& mend) {
  struct Votes {
    std::map<StepId, int> for_step;
    int misses = 0;
  };
  std::map<StepId, Votes> votes;
  for (Sample& sample : wrong().first(std::min(wrong().size(), kMatchedSamples))) {
    std::map<StepId, Values> reference;
    for (const auto& [step, nodes] : nodes_by_step(sample.reference))
      reference[step] = values_of(sample.reference, nodes);
    sample.tested.try_out(mend.edits, mend.swaps_for(sample));
    sample.tested.work += 4 * std::ssize(sample.reference.computed);
    for (const auto& [step, nodes] : nodes_by_step(sample.tested)) {
      const std::set<StepId> alike = steps_alike(*this, sample.tested, nodes, reference);
      for (const StepId other : alike) ++votes[step].for_step[other];
      votes[step].misses += alike.empty() ? 1 : 0;
    }
  }
  Mates found;
  for (const auto& [step, vote] : votes) {
    if (vote.misses == 0)
      found[step] = std::ranges::max_element(vote.for_step, {}, [](const auto& entry) { return entry.second; })->first;
  }
  return found;
}

StepId Study::harmless_twin(StepId step, const Mend& mend) {
  const std::vector<StepId>& twins = program.steps[step].twins;
  if (twins.empty()) return kNoStep;
  std::set<StepId> met, changed;
  const auto note = [&](const Slice& slice, UseIndex use, std::set<StepId>& steps) {
    steps.insert(slice.used(use).step);
    for (const Hop& hop : program.hops_behind(slice.uses[use].via)) steps.insert(program.step_of(*hop.event));
  };
  for (const Sample& sample : wrong()) {
    for (UseIndex use = 0; use < sample.tested.own_uses(); ++use) note(sample.tested, use, met);
    for (const Swap& swap : mend.swaps_for(sample)) note(sample.tested, swap.use, changed);
  }
  const auto found =
      std::ranges::find_if(twins, [&](StepId twin) { return met.contains(twin) && !changed.contains(twin); });
  return found == twins.end() ? kNoStep : *found;
}

void Study::adopt(const Mend& mend) {
  for (Sample& sample : samples) sample.tested.adopt(mend.edits, mend.swaps_for(sample));
  if (!mend.swaps.empty()) echo_.reset();
  if (echo_) echo_->tested.adopt(mend.edits, {});
  sort_samples();
}

std::int64_t Study::work() const {
  std::int64_t total = 0;
  for (const Sample& sample : samples) total += sample.tested.work;
  return total;
}

void Study::allow_work(std::int64_t amount) { work_limit_ = work() + amount; }

bool Study::may_go_on() const {
  return (work_limit_ == 0 || work() < work_limit_) && (!failure.has_time || failure.has_time());
}

std::map<StepId, std::vector<NodeIndex>> nodes_by_step(const Slice& slice) {
  std::map<StepId, std::vector<NodeIndex>> nodes;
  for (const NodeIndex index : slice.computed) nodes[slice.nodes[index].step].push_back(index);
  return nodes;
}

}  // namespace tileprobe::cause::logic
