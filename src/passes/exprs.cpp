#include "passes/exprs.h"

namespace tileprobe::passes {

Offset::Offset(const ir::Expr& expr) : symbolic(expr.simplified()) {
  if (const auto whole = symbolic.constant()) {
    constant = *whole;
    symbolic = 0;
  } else if (const auto last = symbolic.kind() == ir::Expr::Kind::add ? symbolic.right().constant() : std::nullopt) {
    constant = *last;
    symbolic = ir::Expr(symbolic.left());
  }
}

void append_key(std::string& key, std::int64_t number) {
  auto rest = static_cast<std::uint64_t>(number);
  for (; rest >= 0x80; rest >>= 7) key += static_cast<char>(rest | 0x80);
  key += static_cast<char>(rest);
}

void append_key(std::string& key, const ir::Expr& expr) {
  key += static_cast<char>(expr.kind());
  if (expr.is_leaf()) return append_key(key, expr.constant().value_or(expr.scalar()));
  append_key(key, expr.left());
  append_key(key, expr.right());
}

}  // namespace tileprobe::passes
