#include "diagnose/retrial/retrial.h"

#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "cause/root_cause.h"
#include "compare/wording.h"
#include "device/graph_launch.h"
#include "diagnose/retrial/parameters.h"
#include "diagnose/retrial/rehearsal.h"
#include "diagnose/retrial/slips.h"
#include "diagnose/verdict.h"

namespace tileprobe {
namespace retrial {
namespace {

// The trials of one comparison compute about so many elements, so that the result does not depend on the machine's
// speed.
constexpr std::int64_t kWork = 300'000'000;
constexpr std::int64_t kFewestTrials = 10, kMostTrials = 300, kMostSwaps = 10;
constexpr std::size_t kMostValues = 20'000;

using Spellings = std::map<const ir::Graph*, Spelling>;
using Graphs = std::map<const ir::Graph*, ir::Graph>;

std::int64_t trials_for(const cause::Failure& failure) {
  return std::clamp(kWork / failure.tape.next_id(), kFewestTrials, kMostTrials);
}

/// The graphs that a slip changes. Empty if it does not fit.
Graphs without(const Slip& slip, const Spellings& spellings) {
  Graphs graphs;
  for (const auto& [graph, spelling] : spellings) {
    if (std::optional<ir::Graph> changed = spelling.with(slip.change)) graphs.emplace(graph, std::move(*changed));
  }
  return graphs;
}

std::vector<Snapshot> run_with(const Graphs& graphs, const LaunchRecord& record) {
  if (!record.launch.graph) return replay(record, {});
  const auto changed = graphs.find(record.launch.graph.get());
  try {
    std::optional<Rerun> result = rerun(record, changed != graphs.end() ? changed->second : *record.launch.graph);
    if (result && result->trace.faults.first_of(Family::memory) < 0) return std::move(result->tensors);
  } catch (const InputError&) {
    return {};
  }
  return {};
}

Finding at_launch(Finding finding, const LaunchRecord& record) {
  const Finding placed = record.finding(finding.cause, kNoSite, {});
  finding.location = placed.location;
  finding.evidence.insert(finding.evidence.begin(), placed.evidence.begin(), placed.evidence.end());
  return finding;
}

/// Whether a check saw this very access go astray, and so has said more about it.
bool is_said_better(const Slip& slip, std::span<const Finding> observed) {
  if (observed.empty() || observed.front().location != slip.finding.location) return false;
  return slip.kind == Slip::Kind::valid_shape ||
         (slip.kind == Slip::Kind::offsets && observed.front().cause != Cause::padding);
}

std::optional<Finding> slip_in_graphs(const cause::Failure& failure, const Rehearsal& rehearsal,
                                      std::span<const Finding> observed, Doubt doubt) {
  Spellings spellings;
  std::set<std::string> kernels;
  std::vector<Slip> slips;
  for (const LaunchRecord* record : rehearsal.launches()) {
    const ir::Graph* graph = record->launch.graph.get();
    if (graph == nullptr || graph->values.size() > kMostValues) continue;
    const Spelling& spelling = spellings.try_emplace(graph, *graph).first->second;
    if (!kernels.insert(graph->name).second) continue;
    for (Slip& slip : slips_in(spelling)) {
      if (slip.kind == Slip::Kind::arguments) slip.finding = at_launch(std::move(slip.finding), *record);
      if (doubt == Doubt::all || slip.kind == Slip::Kind::axis) slips.push_back(std::move(slip));
    }
  }
  std::ranges::stable_sort(slips, {}, &Slip::cost);

  std::int64_t trials = trials_for(failure);
  for (Slip& slip : slips) {
    if (trials == 0 || !failure.has_time()) break;
    const Graphs graphs = without(slip, spellings);
    if (graphs.empty()) continue;
    --trials;
    if (!rehearsal.passes_with([&](const LaunchRecord& record) { return run_with(graphs, record); })) continue;
    if (is_said_better(slip, observed)) break;
    return std::move(slip.finding);
  }
  return std::nullopt;
}

std::optional<Finding> swapped_arguments(const cause::Failure& failure, const Rehearsal& rehearsal) {
  const LaunchRecord& last = *rehearsal.launches().back();
  const std::vector<SwappedArguments> swaps = last.launch.executable->with_swapped_arguments();
  const std::int64_t trials = std::clamp<std::int64_t>(kWork / 8 / failure.tape.next_id(), 3, kMostSwaps);
  for (std::int64_t i = 0; i < std::min(std::ssize(swaps), trials) && failure.has_time(); ++i) {
    const auto run = [&](const LaunchRecord& record) {
      if (record.launch.kernel != last.launch.kernel || record.location() != last.location()) return replay(record, {});
      const std::vector<SwappedArguments> own = record.launch.executable->with_swapped_arguments();
      return i < std::ssize(own) ? own[i].executable->replay(record, {}) : std::vector<Snapshot>();
    };
    if (!rehearsal.passes_with(run)) continue;
    return at_launch(swap_finding(swaps[i].first, swaps[i].second), last);
  }
  return std::nullopt;
}

}  // namespace
}  // namespace retrial

bool may_be_consequence(const Finding& finding) {
  constexpr Cause kOfPlaceOrExtent[] = {Cause::out_of_bounds, Cause::unwritten_output, Cause::wrong_length,
                                        Cause::wrong_offset,  Cause::padding,          Cause::core_overlap,
                                        Cause::misaligned};
  return std::ranges::count(kOfPlaceOrExtent, finding.cause) > 0 || cause::has_evidence(finding, "memory", "cube");
}

Doubt doubt_left_by(const Finding& finding) {
  if (finding.confirmed && cause::has_evidence(finding, "edit", "constant")) return Doubt::none;
  if (finding.cause == Cause::wrong_length || finding.cause == Cause::padding) return Doubt::all;
  const auto has = [&](const char* key) {
    return std::ranges::count(finding.evidence, key, &Evidence::value_type::first) > 0;
  };
  // Elements that are wanted from elsewhere, by no rule, may as well be those of another axis.
  const bool names_edit = finding.cause == Cause::wrong_offset ? has("shift") || has("ratio") : has("edit");
  const bool is_vague = finding.cause == Cause::formula || finding.cause == Cause::wrong_offset ||
                        finding.cause == Cause::domain || finding.cause == Cause::overflow;
  if (is_vague && !(names_edit && finding.confirmed)) return Doubt::all;
  // Such an edit may do no more than keep a wrong value, such as a softmax's maximum, out of the result.
  const bool discards_value = cause::has_evidence(finding, "edit", "remove") ||
                              cause::has_evidence(finding, "wanted", "min") ||
                              cause::has_evidence(finding, "wanted", "max");
  if (is_vague && discards_value) return Doubt::axes;
  // Of a cube call that such a finding mentions, a parameter says more.
  return is_vague || finding.cause == Cause::clobbered_source ? Doubt::parameters : Doubt::none;
}

std::optional<Conviction> retry(const cause::Failure& failure, std::vector<Finding> observed,
                                std::span<const Finding> traced, Doubt doubt) {
  if (!cause::tries_edits() || (doubt == Doubt::parameters && !retrial::has_cube_calls())) return std::nullopt;
  const retrial::Rehearsal rehearsal(failure);
  if (rehearsal.launches().empty()) return std::nullopt;
  Conviction conviction;
  for (const LaunchRecord* record : rehearsal.launches()) {
    conviction.launches.insert(record->number);
    std::ranges::copy_if(record->faults, std::inserter(observed, observed.begin()), may_be_consequence);
  }
  std::optional<Finding> finding;
  if (doubt != Doubt::parameters) finding = retrial::slip_in_graphs(failure, rehearsal, observed, doubt);
  if (!finding) {
    std::vector<Finding> leads = observed;
    leads.insert(leads.end(), traced.begin(), traced.end());
    finding = retrial::wrong_parameter(failure, rehearsal, leads, doubt != Doubt::all, retrial::trials_for(failure));
  }
  if (!finding && doubt == Doubt::all) finding = retrial::swapped_arguments(failure, rehearsal);
  if (!finding) return std::nullopt;

  finding->confirmed = true;
  finding->seen = headline(failure.comparison);
  finding->experiment += fmt::format(", all {} match", counted(failure.comparison.count, "element"));
  for (const Finding& consequence : observed) add_consequence(*finding, consequence);
  conviction.finding = std::move(*finding);
  return conviction;
}

}  // namespace tileprobe
