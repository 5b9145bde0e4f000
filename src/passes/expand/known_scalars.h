#pragma once

#include <limits>
#include <string>
#include <unordered_map>
#include <vector>

#include "passes/expand/arithmetic.h"

namespace tileprobe::passes::expand {

/// Both ends belong to it.
struct Interval {
  std::int64_t low = std::numeric_limits<std::int64_t>::min();
  std::int64_t high = std::numeric_limits<std::int64_t>::max();
};

/// What holds for the scalars at a point of a graph. A fact ends with the block in which it was learnt.
class KnownScalars {
 public:
  void enter_block() { starts_.push_back(learnt_.size()); }
  void leave_block();

  void bound(Value scalar, Interval interval);
  /// The scalar now holds this expression, whose own scalars do not change.
  void define(Value scalar, const Expr& expr);

  [[nodiscard]] Interval interval_of(const Expr& expr) const;
  /// Of a loop's index.
  [[nodiscard]] Interval interval_of(const Expr& start, const Expr& stop, const Expr& step) const;
  /// The constant or the earlier scalar that equals this one, or else itself.
  [[nodiscard]] Expr plainest(Value scalar) const;
  [[nodiscard]] std::optional<Value> holder_of(const Expr& expr) const;

 private:
  struct Fact {
    Interval interval;
    std::optional<Expr> equal;
    std::string key;  // In `holders_`.
  };

  std::unordered_map<Value, Fact> facts_;
  std::unordered_map<std::string, Value> holders_;
  std::vector<Value> learnt_;
  std::vector<std::size_t> starts_;
};

}  // namespace tileprobe::passes::expand
