#pragma once

// How each operation is cut into tiles. A file of this folder holds the rules of one family.

#include <span>

#include "passes/expand/expansion.h"

namespace tileprobe::passes::expand {

struct Rule {
  std::string_view operation;
  void (*expand)(Expansion&);
};
using Rules = std::span<const Rule>;

Rules arranging_rules();
Rules creating_rules();
Rules indexing_rules();
Rules memory_rules();
Rules product_rules();
Rules reducing_rules();

void expand_elementwise(Expansion& expansion);
void expand_reshape(Expansion& expansion);

/// Expands the present node. Refuses one that has no place in a Tensor Graph.
void expand_node(Expansion& expansion);

}  // namespace tileprobe::passes::expand
