#include "machine/scalar_habits.h"

#include <algorithm>
#include <cmath>

namespace tileprobe {
namespace {

constexpr double kLeastSentinel = 1e4;

/// Such values turn up everywhere.
bool is_commonplace(double value) { return value == 0 || std::abs(value) == 1 || std::isinf(value); }

}  // namespace

void Habit::observe(double value, const std::vector<Match>& matches) {
  if (executions_++ == 0) first_ = value;
  varies_ |= value != first_;
  for (const Match& match : matches) {
    auto tally = std::ranges::find(tallies_, match.maker, &Tally::maker);
    if (tally == tallies_.end()) tally = tallies_.insert(tally, {match.maker, executions_ == 1});
    ++tally->matched;
    tally->latest += match.is_latest ? 1 : 0;
  }
}

std::int64_t Habit::belief_in(const Match& match, double value) const {
  const auto tally = std::ranges::find(tallies_, match.maker, &Tally::maker);
  if (tally == tallies_.end()) return 0;
  const bool is_made = match.maker.way == Maker::Way::made;
  if (!varies_ && (tally->latest < executions_ || (is_commonplace(value) && !match.is_adjacent))) return 0;
  // A start value comes back with each row, and what the last row made of it may well equal it: -3e38 - 7 does.
  const bool is_new_start = value == first_ && !tally->matched_first;
  if ((!is_made || is_new_start) && 2 * tally->matched <= executions_) return 0;
  const bool is_whole = value == std::trunc(value) && (std::abs(value) <= UINT16_MAX || std::isinf(value));
  if (is_whole && 4 * tally->latest < executions_ && tally->matched < executions_) return 0;
  // A branch is assumed only where it explains more than any plain number does.
  return 2 * (tally->matched + tally->latest) + (is_made ? 1 : 0);
}

bool Habit::is_literal(double value) const {
  // Behind a branch, a literal is a bound that the first number beats.
  const bool is_extreme = is_commonplace(value) || std::abs(value) >= kLeastSentinel;
  const bool is_mostly_explained = std::ranges::any_of(tallies_, [&](const Tally& tally) {
    return 4 * tally.latest >= executions_ && (is_extreme || tally.maker.way == Maker::Way::made);
  });
  return !varies_ || (is_mostly_explained && (value == first_ || is_commonplace(value)));
}

}  // namespace tileprobe
