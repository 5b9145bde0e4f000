#include "passes/blocks/offsets.h"

namespace tileprobe::passes::blocks {
namespace {

constexpr std::size_t kMostTerms = 16;

}  // namespace

Offset Offsets::of(const ir::Expr& expr) {
  using enum ir::Expr::Kind;
  if (const auto number = expr.constant()) return {0, *number};
  if (expr.is_leaf()) {
    const auto known = bound_.find(expr.scalar());
    return known != bound_.end() ? known->second : atom({symbol, {0, expr.scalar()}, {}});
  }
  const Offset left = of(expr.left()), right = of(expr.right());
  if (left.base == 0 && right.base == 0) {
    if (const auto folded = ir::Expr::make(expr.kind(), left.shift, right.shift).constant()) return {0, *folded};
  }
  std::optional<Offset> linear;
  if (expr.kind() == add) linear = sum(left, 1, right);
  if (expr.kind() == sub) linear = sum(left, UINT64_MAX, right);
  if (expr.kind() == mul && left.base == 0) linear = sum({}, left.shift, right);
  if (expr.kind() == mul && right.base == 0) linear = sum({}, right.shift, left);
  return linear ? *linear : atom({expr.kind(), left, right});
}

Offset Offsets::atom(const Atom& key) {
  const std::size_t number = atoms_.try_emplace(key, atoms_.size()).first->second;
  return {base_of({{number, 1}}), 0};
}

std::optional<Offset> Offsets::sum(Offset left, std::uint64_t factor, Offset right) {
  const auto shift = static_cast<std::int64_t>(left.shift + factor * right.shift);
  if (right.base == 0) return Offset{left.base, shift};
  Terms terms = terms_[left.base];
  for (const auto& [number, multiple] : terms_[right.base]) {
    if ((terms[number] += factor * multiple) == 0) terms.erase(number);
  }
  if (terms.size() > kMostTerms) return std::nullopt;
  return Offset{base_of(terms), shift};
}

std::size_t Offsets::base_of(const Terms& terms) {
  const auto [known, is_new] = bases_.try_emplace(terms, terms_.size());
  if (is_new) terms_.push_back(terms);
  return known->second;
}

}  // namespace tileprobe::passes::blocks
