#include "cause/logic/locate.h"

#include <cmath>

namespace tileprobe::cause::logic {
namespace {

// A recorded value is this near to the exact one, or it is of no use anyway.
constexpr double kNearEnough = 0.03;
constexpr std::size_t kMostCandidates = 48;
constexpr std::int64_t kUsesOfAllCandidates = 400'000;
constexpr std::int64_t kNeighbours = 3;

/// The golden's elements around a sample, which lie next to each other wherever a store has put them.
struct Neighbourhood {
  std::vector<double> before, after;

  Neighbourhood(const Failure& failure, std::int64_t position) {
    for (std::int64_t i = 1; i <= kNeighbours; ++i) {
      if (position - i >= 0) before.push_back(failure.tape.value(failure.golden.at(position - i)));
      if (position + i < failure.golden.size()) after.push_back(failure.tape.value(failure.golden.at(position + i)));
    }
  }

  /// On the side that agrees better.
  [[nodiscard]] double distance(std::span<const double> values, std::int64_t at) const {
    double least = kNoFit;
    for (const auto& [side, step] : {std::pair(&before, -1), std::pair(&after, 1)}) {
      const std::int64_t last = at + step * kNeighbours;
      if (std::ssize(*side) < kNeighbours || last < 0 || last >= std::ssize(values)) continue;
      double sum = 0;
      for (std::int64_t i = 0; i < kNeighbours; ++i) sum += std::abs(values[at + step * (i + 1)] - (*side)[i]);
      least = std::min(least, sum);
    }
    return least;
  }
};

bool shares_data(const Program& program, const Slice& candidate, std::span<const Id> wanted) {
  std::size_t inputs = 0, shared = 0;
  for (const Id id : wanted) {
    inputs += program.is_input(program.tape.event_of(id)) ? 1 : 0;
    shared += candidate.needs(id) ? 1 : 0;
  }
  return 4 * shared >= 3 * inputs;
}

}  // namespace

Id locate(const Study& study, const Witness& witness, std::span<const Event* const> events) {
  const Program& program = study.program;
  const Node& wanted = witness.wanted();
  if (wanted.is_leaf() && program.is_input(*wanted.event)) {
    for (const Event* event : events) {
      if (const Id alias = program.alias_in(*event, wanted.id); alias != kUnknown) return alias;
    }
    return kUnknown;
  }
  const bool is_output = witness.swap.use == Slice::kRoot;
  const Neighbourhood around(study.failure, witness.sample->position);
  const double reach = kNearEnough * std::abs(wanted.value) + (is_output ? witness.sample->allowed : 0);
  std::vector<std::tuple<double, double, Id>> candidates;
  for (const Event* event : events) {
    const std::vector<double> values = program.tape.values(flow::Ids({event->first, 1, event->count}));
    for (std::int64_t i = 0; i < event->count; ++i) {
      const double distance = std::abs(values[i] - wanted.value);
      if (distance <= reach)
        candidates.emplace_back(distance + (is_output ? around.distance(values, i) : 0), distance, event->first + i);
    }
  }
  const auto end = candidates.begin() + static_cast<std::ptrdiff_t>(std::min(kMostCandidates, candidates.size()));
  std::partial_sort(candidates.begin(), end, candidates.end());
  candidates.erase(end, candidates.end());
  if (!study.has_reference) {
    const double allowed = (kNeighbours + 1) * std::max(witness.sample->allowed, witness.sample->noise);
    return !candidates.empty() && std::get<0>(candidates.front()) <= allowed ? std::get<2>(candidates.front())
                                                                             : kUnknown;
  }
  const std::vector<Id> data = witness.sample->reference.data_behind(witness.swap.wanted, true);
  std::int64_t uses = 0;
  for (const auto& [rank, distance, id] : candidates) {
    const Slice candidate(program, id);
    if (candidate.is_whole() && shares_data(program, candidate, data)) {
      const Node& node = candidate.used(Slice::kRoot);
      const double rounding =
          node.is_leaf() && is_float(node.event->recipe.dtype) ? 8 * epsilon(node.event->recipe.dtype) : 0;
      if (study.is_alike(node.value, wanted.value) || std::abs(node.value - wanted.value) <= rounding ||
          (is_output && witness.sample->misfit(node.value) < kNoFit))
        return id;
    }
    if ((uses += std::ssize(candidate.uses)) > kUsesOfAllCandidates) break;
  }
  return kUnknown;
}

}  // namespace tileprobe::cause::logic
