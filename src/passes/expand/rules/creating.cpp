// Tensors from nothing.

#include "passes/expand/rules/cut.h"
#include "passes/expand/rules/rules.h"

namespace tileprobe::passes::expand {
namespace creating {
namespace {

void declare(Expansion& expansion) { expansion.result(); }

/// A constant takes no memory: each tile that needs a part of it makes that part.
void full(Expansion& expansion) {
  const Node& node = expansion.node();
  Window constant{expansion.result_extents(), node.attributes.dtype("dtype")};
  constant.offsets.resize(constant.rank());
  constant.fill = *node.attributes.find("value");
  constant.site = node.site;
  expansion.define(std::move(constant));
}

Expr first_index(const Expansion& expansion, const Part& part) {
  const Attributes& attributes = expansion.node().attributes;
  return (attributes.has("first") ? attributes.expr("first") : 0) + part.offsets[0];
}

void iota(Expansion& expansion) {
  const Window result = expansion.result();
  Cut{expansion, result.shape, {}, {{result, alike(1)}}}.run(hinted(expansion, 1), [&](const Part& part) {
    return expansion.emit_own({}, {{"count", Expr(part.extents[0])}, {"first", first_index(expansion, part)}});
  });
}

/// A number depends on its place in row-major order, so the tiles are runs of that order.
void uniform(Expansion& expansion) {
  const Window result = expansion.result();
  const Exprs count{product_of(result.shape)};
  const Window row = result.rank() == 1 ? result : expansion.alias(result, {count, count});
  const Wish wish = result.rank() == 1 ? hinted(expansion, 1) : Wish{};
  Cut{expansion, count, {}, {{row, alike(1)}}}.run(wish, [&](const Part& part) {
    return expansion.emit_own({}, {{"shape", exprs_of(part.extents)}, {"first", first_index(expansion, part)}});
  });
}

constexpr Rule kRules[] = {{"declare", declare}, {"full", full}, {"iota", iota}, {"uniform", uniform}};

}  // namespace
}  // namespace creating

Rules creating_rules() { return creating::kRules; }

}  // namespace tileprobe::passes::expand
