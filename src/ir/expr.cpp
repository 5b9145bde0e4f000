#include "ir/expr.h"

#include <algorithm>
#include <vector>

#include "base/error.h"

namespace tileprobe::ir {
namespace {

using Kind = Expr::Kind;

// In the order of Kind.
constexpr std::string_view kKindNames[] = {"constant", "symbol", "add", "sub", "mul", "div", "rem",     "min",   "max",
                                           "eq",       "ne",     "lt",  "le",  "gt",  "ge",  "bit_and", "bit_or"};

// Shared operands make an expression's size grow as a power of its depth.
constexpr std::int64_t kMaxExprSize = 1 << 20;

std::optional<std::int64_t> fold(Kind kind, std::int64_t a, std::int64_t b) {
  const auto left = static_cast<std::uint64_t>(a), right = static_cast<std::uint64_t>(b);
  if ((kind == Kind::div || kind == Kind::rem) && b == 0) return std::nullopt;
  // clang-format off
  switch (kind) {
    case Kind::add: return left + right;
    case Kind::sub: return left - right;
    case Kind::mul: return left * right;
    case Kind::div: return b == -1 ? static_cast<std::int64_t>(-left) : a / b;
    case Kind::rem: return b == -1 ? 0 : a % b;
    case Kind::min: return std::min(a, b);
    case Kind::max: return std::max(a, b);
    case Kind::eq: return a == b;
    case Kind::ne: return a != b;
    case Kind::lt: return a < b;
    case Kind::le: return a <= b;
    case Kind::gt: return a > b;
    case Kind::ge: return a >= b;
    case Kind::bit_and: return a & b;
    case Kind::bit_or: return a | b;
    case Kind::constant: case Kind::symbol: break;
  }
  // clang-format on
  return std::nullopt;
}

/// A constant plus multiples of products. The factors are what is neither a sum nor a product.
class Polynomial {
 public:
  explicit Polynomial(const Expr& expr) { add(expr, 1); }

  [[nodiscard]] Expr expr() const {
    Expr sum;
    for (const auto& [factors, multiple] : terms_) {
      if (factors.empty() || multiple == 0) continue;
      Expr product = 1;
      for (const Expr& factor : factors) product = Expr::make(Kind::mul, product, factor);
      sum = Expr::make(Kind::add, sum, Expr::make(Kind::mul, product, static_cast<std::int64_t>(multiple)));
    }
    const auto constant = std::ranges::find_if(terms_, [](const Term& term) { return term.factors.empty(); });
    return constant == terms_.end() ? sum : Expr::make(Kind::add, sum, static_cast<std::int64_t>(constant->multiple));
  }

 private:
  // A product of longer sums is left as it is.
  static constexpr std::size_t kMaxExpandedTerms = 64;

  struct Term {
    std::vector<Expr> factors;
    std::uint64_t multiple = 0;
  };

  void add_term(std::vector<Expr> factors, std::uint64_t multiple) {
    const auto like = std::ranges::find_if(terms_, [&](const Term& term) {
      return std::is_permutation(term.factors.begin(), term.factors.end(), factors.begin(), factors.end());
    });
    if (like == terms_.end()) {
      terms_.push_back({std::move(factors), multiple});
    } else {
      like->multiple += multiple;
    }
  }

  void add_product(const Expr& expr, std::uint64_t multiple) {
    const Polynomial left(expr.left()), right(expr.right());
    if (left.terms_.size() * right.terms_.size() > kMaxExpandedTerms)
      return add_term({left.expr(), right.expr()}, multiple);
    for (const Term& a : left.terms_) {
      for (Term b : right.terms_) {
        b.factors.insert(b.factors.begin(), a.factors.begin(), a.factors.end());
        add_term(std::move(b.factors), multiple * a.multiple * b.multiple);
      }
    }
  }

  void add(const Expr& expr, std::uint64_t multiple) {
    const Kind kind = expr.kind();
    if (kind == Kind::add || kind == Kind::sub) {
      add(expr.left(), multiple);
      return add(expr.right(), kind == Kind::add ? multiple : -multiple);
    }
    if (kind == Kind::mul) return add_product(expr, multiple);
    const Expr factor = expr.is_leaf() ? expr : Expr::make(kind, expr.left().simplified(), expr.right().simplified());
    if (const auto constant = factor.constant()) return add_term({}, multiple * *constant);
    add_term({factor}, multiple);
  }

  std::vector<Term> terms_;
};

}  // namespace

struct Expr::Operands {
  Expr left, right;
  int depth = 0;
  std::int64_t size = 0;
};

Expr Expr::symbol(Value scalar) {
  Expr expr(scalar);
  expr.kind_ = Kind::symbol;
  return expr;
}

Expr Expr::make(Kind kind, Expr left, Expr right) {
  if (kind == Kind::constant || kind == Kind::symbol) refuse("`{}` takes no operands", name(kind));
  const auto a = left.constant(), b = right.constant();
  if (const auto folded = a && b ? fold(kind, *a, *b) : std::nullopt) return *folded;
  if (((kind == Kind::add || kind == Kind::sub) && b == 0) || ((kind == Kind::mul || kind == Kind::div) && b == 1))
    return left;
  if ((kind == Kind::add && a == 0) || (kind == Kind::mul && a == 1)) return right;

  Operands operands{std::move(left), std::move(right), 1, 1};
  for (const Expr* side : {&operands.left, &operands.right}) {
    if (side->is_leaf()) continue;
    operands.depth = std::max(operands.depth, side->operands_->depth + 1);
    operands.size += side->operands_->size;
  }
  if (operands.depth > kMaxDepth || operands.size > kMaxExprSize)
    refuse("a symbolic expression may be {} operations deep, and hold {} in all", kMaxDepth, kMaxExprSize);
  Expr expr;
  expr.kind_ = kind;
  expr.operands_ = std::make_shared<const Operands>(std::move(operands));
  return expr;
}

const Expr& Expr::left() const { return operands_->left; }
const Expr& Expr::right() const { return operands_->right; }

std::optional<std::int64_t> Expr::evaluate(std::span<const std::int64_t> scalars) const {
  if (is_leaf()) return kind_ == Kind::constant ? number_ : scalars[scalar()];
  const auto a = left().evaluate(scalars), b = right().evaluate(scalars);
  return a && b ? fold(kind_, *a, *b) : std::nullopt;
}

Expr Expr::simplified() const { return is_leaf() ? *this : Polynomial(*this).expr(); }

void Expr::for_each_symbol(const std::function<void(Value)>& visit) const {
  if (kind_ == Kind::symbol) visit(scalar());
  if (is_leaf()) return;
  left().for_each_symbol(visit);
  right().for_each_symbol(visit);
}

Expr Expr::substituted(const std::function<Expr(Value)>& replacement) const {
  if (is_leaf()) return kind_ == Kind::symbol ? replacement(scalar()) : *this;
  return make(kind_, left().substituted(replacement), right().substituted(replacement));
}

bool Expr::operator==(const Expr& other) const {
  if (kind_ != other.kind_ || number_ != other.number_) return false;
  return operands_ == other.operands_ || (left() == other.left() && right() == other.right());
}

std::string_view name(Expr::Kind kind) { return kKindNames[static_cast<int>(kind)]; }

std::optional<Expr::Kind> parse_expr_kind(std::string_view text) {
  const auto* const found = std::ranges::find(kKindNames, text);
  return found == std::end(kKindNames) ? std::nullopt : std::optional(static_cast<Kind>(found - kKindNames));
}

}  // namespace tileprobe::ir
