#include "passes/expand/rules/rules.h"

#include "ir/operation.h"

namespace tileprobe::passes::expand {

void expand_node(Expansion& expansion) {
  const Node& node = expansion.node();
  if (node.operation->spread == ir::Spread::elementwise) return expand_elementwise(expansion);
  for (const auto family :
       {memory_rules, creating_rules, arranging_rules, reducing_rules, indexing_rules, product_rules}) {
    for (const Rule& rule : family()) {
      if (node.is(rule.operation)) return rule.expand(expansion);
    }
  }
  expansion.refuse_node("has no place in a Tensor Graph, and cannot be cut into tiles");
}

}  // namespace tileprobe::passes::expand
