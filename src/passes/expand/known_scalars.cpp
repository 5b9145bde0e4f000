#include "passes/expand/known_scalars.h"

#include "passes/exprs.h"

namespace tileprobe::passes::expand {
namespace {

std::string key_of_expr(const Expr& expr) {
  std::string key;
  append_key(key, expr);
  return key;
}

/// For an operation whose extremes lie where those of its operands do. It gives true if it overflows.
template <typename Operation>
Interval at_corners(Interval a, Interval b, Operation overflows) {
  Interval result{Interval{}.high, Interval{}.low};
  for (const std::int64_t left : {a.low, a.high}) {
    for (const std::int64_t right : {b.low, b.high}) {
      std::int64_t corner = 0;
      if (overflows(left, right, &corner)) return {};
      result = {std::min(result.low, corner), std::max(result.high, corner)};
    }
  }
  return result;
}

}  // namespace

void KnownScalars::leave_block() {
  for (; learnt_.size() > starts_.back(); learnt_.pop_back()) {
    if (const auto fact = facts_.extract(learnt_.back())) holders_.erase(fact.mapped().key);
  }
  starts_.pop_back();
}

void KnownScalars::bound(Value scalar, Interval interval) {
  facts_[scalar].interval = interval;
  learnt_.push_back(scalar);
}

void KnownScalars::define(Value scalar, const Expr& expr) {
  bound(scalar, interval_of(expr));
  Fact& fact = facts_[scalar];
  if (expr.is_leaf()) {
    fact.equal = expr;
  } else if (const auto [holder, is_new] = holders_.try_emplace(key_of_expr(expr), scalar); is_new) {
    fact.key = holder->first;
  } else {
    fact.equal = Expr::symbol(holder->second);
  }
}

Interval KnownScalars::interval_of(const Expr& expr) const {
  if (const auto constant = expr.constant()) return {*constant, *constant};
  if (expr.is_leaf()) {
    const auto fact = facts_.find(expr.scalar());
    return fact == facts_.end() ? Interval{} : fact->second.interval;
  }
  const Interval a = interval_of(expr.left()), b = interval_of(expr.right());
  using enum Expr::Kind;
  switch (expr.kind()) {
    case add:
      return at_corners(a, b, [](auto x, auto y, auto* z) { return __builtin_add_overflow(x, y, z); });
    case sub:
      return at_corners(a, b, [](auto x, auto y, auto* z) { return __builtin_sub_overflow(x, y, z); });
    case mul:
      return at_corners(a, b, [](auto x, auto y, auto* z) { return __builtin_mul_overflow(x, y, z); });
    case div:
      if (b.low <= 0) return {};
      return {std::min(a.low / b.low, a.low / b.high), std::max(a.high / b.low, a.high / b.high)};
    case rem:
      return b.low > 0 && a.low >= 0 ? Interval{0, b.high - 1} : Interval{};
    case min:
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case max:
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case bit_and:
    case bit_or:
      return {};
    default:
      return {0, 1};
  }
}

Interval KnownScalars::interval_of(const Expr& start, const Expr& stop, const Expr& step) const {
  const Interval first = interval_of(start), end = interval_of(stop);
  if (interval_of(step).low <= 0 || end.high <= first.low) return {};
  const auto from = start.constant(), stride = step.constant();
  if (!from || !stride || *from < 0) return {first.low, end.high - 1};
  return {*from, end.high - 1 - (end.high - 1 - *from) % *stride};
}

Expr KnownScalars::plainest(Value scalar) const {
  const auto fact = facts_.find(scalar);
  return fact == facts_.end() ? Expr::symbol(scalar) : fact->second.equal.value_or(Expr::symbol(scalar));
}

std::optional<Value> KnownScalars::holder_of(const Expr& expr) const {
  const auto holder = holders_.find(key_of_expr(expr));
  return holder == holders_.end() ? std::nullopt : std::optional(holder->second);
}

}  // namespace tileprobe::passes::expand
