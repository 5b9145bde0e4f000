#include "cause/precision/sample.h"

#include <map>
#include <numeric>

namespace tileprobe::cause::precision {
namespace {

constexpr std::int64_t kFewestWrong = 12;
constexpr std::int64_t kWrongForEachTypical = 4;
// An excerpt may have this many elements, or this share of the tape.
constexpr std::int64_t kSmallExcerpt = 150'000;
constexpr std::int64_t kTapeForEachExcerpt = 64;

Ranges elements_at(const Stage& stage, const Positions& positions) {
  flow::Ids ids;
  for (const std::int64_t position : positions) {
    ids.append(stage.actual.at(position));
    ids.append(stage.golden.at(position));
  }
  return flow::set_of(ids);
}

std::size_t affordable(const Stage& whole, const Positions& candidates) {
  const std::int64_t budget = std::max(kSmallExcerpt, whole.tape.next_id() / kTapeForEachExcerpt);
  const std::int64_t each = total_size(flow::cone_of(whole.tape, elements_at(whole, {candidates.front()}))) + 1;
  const std::int64_t count = whole.tape.next_id() <= budget ? Sample::kMostWrong : budget / each;
  return std::min(std::ssize(candidates), std::clamp(count, kFewestWrong, Sample::kMostWrong));
}

Positions with_typical(const Stage& whole, Positions positions, std::size_t wrong) {
  positions.resize(wrong);
  const std::int64_t count = std::max(kFewestWrong, std::ssize(positions)) / kWrongForEachTypical;
  for (const std::int64_t position : spread_over({{0, whole.actual.size()}}, count)) positions.push_back(position);
  return positions;
}

}  // namespace

Positions spread_over(const Ranges& positions, std::int64_t count) {
  std::vector<std::int64_t> ends;
  for (const Range range : positions) ends.push_back((ends.empty() ? 0 : ends.back()) + range.size());
  const std::int64_t total = ends.empty() ? 0 : ends.back();
  // Steps of the golden ratio fall in with no period, and reach each position once.
  auto stride = static_cast<std::int64_t>(0.6180339887 * static_cast<double>(total));
  while (total > 0 && std::gcd(stride, total) != 1) ++stride;
  Positions spread;
  for (std::int64_t i = 0; i < std::min(count, total); ++i) {
    const std::int64_t rank = i * stride % total;
    const auto range = std::ranges::upper_bound(ends, rank) - ends.begin();
    spread.push_back(positions[range].end - (ends[range] - rank));
  }
  return spread;
}

Sample::Sample(const Stage& whole, Positions candidates)
    : wrong(affordable(whole, candidates)),
      positions(with_typical(whole, std::move(candidates), wrong)),
      excerpt(whole.tape, elements_at(whole, positions)),
      stage(whole, excerpt, positions) {}

std::vector<Numbers> Sample::operands_of(const flow::Event& event) const {
  std::vector<Numbers> operands;
  for (const flow::Ids& operand : event.operands) operands.push_back(stage.tape.values(operand));
  return operands;
}

Numbers Sample::results_of(const flow::Event& event) const {
  return stage.tape.values(flow::Ids({event.first, 1, event.count}));
}

void Sample::visit_behind(Range elements, Part part, const VisitResults& visit) const {
  const flow::Tape& tape = stage.tape;
  flow::Ids ids;
  ids.append(part == Part::reference ? stage.golden : stage.actual, elements);
  std::map<std::size_t, Ranges> needed;
  for (const Range range : flow::cone_of(tape, flow::set_of(ids))) {
    tape.split({range.begin, 1, range.size()}, [&](std::size_t index, flow::Run run, std::int64_t) {
      const std::int64_t first = run.first - tape.events()[index].first;
      needed[index].push_back({first, first + run.count});
    });
  }
  for (const auto& [index, results] : needed) {
    if (stage.step(tape.events()[index]).part == part) visit(tape.events()[index], results);
  }
}

}  // namespace tileprobe::cause::precision
