#pragma once

#include <string>

#include "ir/expr.h"

namespace tileprobe::passes {

/// An expression as a sum of two parts.
struct Offset {
  explicit Offset(const ir::Expr& expr);

  ir::Expr symbolic;
  std::int64_t constant = 0;
};

/// Keys for hash tables. Two sequences give one key only if they are equal.
void append_key(std::string& key, std::int64_t number);
void append_key(std::string& key, const ir::Expr& expr);

}  // namespace tileprobe::passes
