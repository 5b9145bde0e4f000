#include "onboard/check/placing.h"

#include "device/graph_launch.h"
#include "flow/cone.h"
#include "onboard/check/tasks.h"
#include "onboard/check/witnesses.h"

namespace tileprobe::onboard {
namespace {

constexpr double kConvincingShare = 0.9;
constexpr double kTellingShare = 0.25;

}  // namespace

Placing::Placing(const LaunchRecord& record, std::span<const Snapshot> before) : record_(record), before_(before) {
  rerun.emplace(record, before, Feed{});
}

int Placing::fit_of(const Readings& candidates, Scope scope) const {
  if (scope == Scope::probes) return record_.launch.graph ? 0 : 1;
  if (scope != Scope::launch && !record_.launch.graph) return 0;
  const std::vector<Source> sources = sources_of(candidates, scope, *rerun);
  const Feed inputs = inputs_under(assignments_of(sources, candidates, *rerun).front(), sources, candidates);
  const bool has_same_inputs = !inputs.empty() && !change_in(inputs, *rerun).is_wholesale;
  if (scope == Scope::tasks) return rerun->task_writes.empty() ? 0 : has_same_inputs ? 2 : 1;
  return sources.empty() ? 0 : 1 + (has_same_inputs ? 1 : 0) + (sources.size() == candidates.size() ? 2 : 0);
}

/// Where a task reads the test's inputs but for a few elements, that is a fault and no other input.
void Placing::feed(const Feed& inputs, Scope scope) {
  if (std::exchange(is_fed_, false)) rerun.emplace(record_, before_, Feed{});
  change = change_in(inputs, *rerun);
  unknown.clear();
  if (!change.is_wholesale && (scope != Scope::launch || change.elements == 0)) return void(change = {});
  Feed writable = inputs;
  std::erase_if(writable, [&](const Patch& patch) { return !record_.tensors[patch.region].writable; });
  rerun.emplace(record_, before_, writable);
  is_fed_ = true;
  Ranges fed;
  for (const Patch& patch : writable) {
    for (const Range run : flow::set_of(pick(rerun->tensor(patch.region).initial, patch.elements))) fed.push_back(run);
  }
  for (std::size_t region = 0; change.is_wholesale && region < record_.tensors.size(); ++region) {
    if (rerun->reads(region)) unknown = unite(unknown, flow::set_of(rerun->tensor(region).initial));
  }
  unknown = subtract(unknown, as_set(std::move(fed)));
}

double Placing::share_of_outputs() const {
  double sum = 0, count = 0;
  for (const Reading& reading : readings) {
    if (reading.is_input()) continue;
    sum += reading.is_placed() ? likeness(rerun->tape, reading.ids, reading.values).score() : 0;
    ++count;
  }
  return count == 0 ? 0 : sum / count;
}

void Placing::place(Readings dumped, Scope scope, const Occurrences& earlier) {
  occurrences = earlier;
  if (scope == Scope::probes) {
    readings = dumped;
    place_probes(*rerun, earlier, readings);
    const Feed inputs = inputs_in_probes(*rerun, readings);
    feed(inputs, scope);
    knows_inputs = !inputs.empty();
    readings = std::move(dumped);
    occurrences = place_probes(*rerun, earlier, readings);
    return;
  }
  const std::vector<Source> sources = sources_of(dumped, scope, *rerun);
  const std::vector<Assignment> assignments = assignments_of(sources, dumped, *rerun);
  const auto place_under = [&](const Assignment& assignment) {
    const Feed inputs = inputs_under(assignment, sources, dumped);
    feed(inputs, scope);
    knows_inputs = !inputs.empty();
    readings = dumped;
    tiles.emplace(*rerun);
    if (rerun->record.trace.ending != LaunchEnd::completed) return 0.0;
    place_arguments(assignment, sources, scope, *rerun, readings);
    if (scope == Scope::tasks) place_task_outputs(*rerun, readings);
    for (Reading& reading : readings) {
      if (scope == Scope::boxes && !reading.is_placed()) tiles->place(reading);
    }
    if (scope == Scope::boxes) place_conflicting_boxes(rerun->tape, readings);
    return share_of_outputs();
  };
  std::size_t best = 0, last = 0;
  double best_share = place_under(assignments.front());
  while (best_share < kConvincingShare && last + 1 < assignments.size() && device_may_go_on()) {
    const double share = place_under(assignments[++last]);
    // The order of the dump stands unless another is clearly better.
    if (share > best_share + (best == 0 ? kTellingShare / 2 : 0)) std::tie(best, best_share) = std::pair(last, share);
  }
  if (best != last) place_under(assignments[best]);
  if (assignments.size() > 1 && scope != Scope::launch && best_share < kTellingShare) knows_inputs = false;
}

}  // namespace tileprobe::onboard
