#pragma once

// Scalar C++ shows which numbers it reads, computes and uses, but not how it hands them on. So an operand is taken to
// be an earlier number of the same value. One execution may match by chance; a first run counts the matches of all.

#include <cstdint>
#include <vector>

#include "base/wire.h"
#include "trace/site.h"

namespace tileprobe {

/// Where a number comes from.
struct Maker {
  /// A comparison makes no number, but the branch after it may keep the larger operand, or the smaller.
  enum class Way : std::uint8_t { made, larger, smaller };

  Site site = kNoSite;
  Way way = Way::made;
  bool is_negated = false;

  bool operator==(const Maker&) const = default;
};

/// An earlier number with an operand's value.
struct Match {
  Maker maker;
  bool is_latest = false;    ///< Of its site.
  bool is_adjacent = false;  ///< Nothing has been read or computed since.
};

/// What one operand of one site did in all its executions, on all cores.
class Habit {
 public:
  /// `matches` has each maker once.
  void observe(double value, const std::vector<Match>& matches);

  /// How likely it is that the operand was this match; 0 if it is more likely chance.
  [[nodiscard]] std::int64_t belief_in(const Match& match, double value) const;

  [[nodiscard]] bool varies() const { return varies_; }
  /// For a value that has no match: whether it is a literal, such as the start of a sum.
  [[nodiscard]] bool is_literal(double value) const;

  void carry(Wire& wire) { wire(executions_, first_, varies_, tallies_, was_larger, was_smaller); }

  // Of the first operand of a comparison.
  bool was_larger = false;
  bool was_smaller = false;

 private:
  struct Tally {
    Maker maker;
    bool matched_first = false;
    std::int64_t matched = 0;
    std::int64_t latest = 0;
  };

  std::int64_t executions_ = 0;
  double first_ = 0;
  bool varies_ = false;
  std::vector<Tally> tallies_;
};

/// Two for each site.
using Habits = std::vector<Habit>;

}  // namespace tileprobe
