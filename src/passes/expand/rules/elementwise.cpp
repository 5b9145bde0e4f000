#include "passes/expand/rules/cut.h"
#include "passes/expand/rules/rules.h"

namespace tileprobe::passes::expand {

void expand_elementwise(Expansion& expansion) {
  const Window result = expansion.result();
  Cut cut{expansion, result.shape, {}, {{result, alike(result.rank())}}};
  Shape written_in;
  for (std::size_t i = 0; i < expansion.node().operands.size(); ++i) {
    const Window operand = expansion.operand(i);
    cut.operands.push_back({operand, broadcasting(operand, result.shape)});
    if (written_in.empty() && operand.shape == result.shape) written_in = operand.tile;
  }
  cut.run(chosen(expansion, result.rank(), written_in));
}

}  // namespace tileprobe::passes::expand
