#pragma once

#include <map>

#include "tiling/slips/spot.h"

namespace tileprobe::tiling {

/// The slips found so far.
class Offers {
 public:
  /// That `text` should stand at the dial, and give what `step` makes of `a` and `b`. Dropped if it changes nothing.
  void add(const Spot& at, Slip::Kind kind, double cost, Step step, Term a, Term b, Text text, std::string label);
  void add_value(const Spot& at, Slip::Kind kind, double cost, std::int64_t wanted, std::string label);
  /// `at.expr() sign number`
  void add_with(const Spot& at, Slip::Kind kind, double cost, Text sign, std::int64_t number, std::string label);
  /// One that is more than a rule for one dial.
  void keep(Slip slip) { slips_.push_back(std::move(slip)); }

  /// The likeliest first.
  std::vector<Slip> ranked() &&;

 private:
  std::vector<Slip> slips_;
  std::map<std::pair<int, std::int64_t>, std::size_t> by_result_;
};

}  // namespace tileprobe::tiling
