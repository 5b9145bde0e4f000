// A reshape lays out the padding along with the data, unless both valid boxes hold as many elements: then one fills the
// other in order.

#include "passes/expand/rules/cut.h"
#include "passes/expand/rules/rules.h"

namespace tileprobe::passes::expand {
namespace reshaping {
namespace {

/// The axes whose extent is not 1.
std::vector<std::size_t> long_axes(const Extents& extents) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < extents.shape.size(); ++axis) {
    if (extents.shape[axis] != Expr(1)) axes.push_back(axis);
  }
  return axes;
}

Extents squeezed(const Extents& extents) {
  Extents rest;
  for (const std::size_t axis : long_axes(extents)) {
    rest.shape.push_back(extents.shape[axis]);
    rest.valid.push_back(extents.valid[axis]);
  }
  return rest;
}

/// Whether the valid elements come first in row-major order.
bool is_prefix(const Extents& box) {
  return box.shape.empty() || std::equal(box.shape.begin() + 1, box.shape.end(), box.valid.begin() + 1);
}

/// Whether it is certain that the two ways give the same. Both boxes are squeezed.
bool ways_agree(const Extents& from, const Extents& to) {
  if (from.valid == from.shape || to.valid == to.shape || (is_prefix(from) && is_prefix(to))) return true;
  if (from.shape != to.shape) return false;
  std::size_t partial_axes = 0;
  for (std::size_t axis = 0; axis < to.shape.size(); ++axis)
    partial_axes += from.valid[axis] != to.shape[axis] || to.valid[axis] != to.shape[axis] ? 1 : 0;
  return from.valid == to.valid || partial_axes <= 1;
}

/// Where only axes of extent 1 come and go, tiles stay tiles.
void reshape_tiles(Expansion& expansion, const Window& source) {
  const Window result = expansion.result();
  const std::vector<std::size_t> from = long_axes(source), to = long_axes(result);
  Mapping mapping(result.rank());
  for (std::size_t i = 0; i < to.size(); ++i) mapping[to[i]].axis = from[i];
  const Cut cut{expansion, source.shape, {{source, alike(source.rank())}}, {{result, mapping}}};
  cut.run({source.tile},
          [&](const Part& part) { return expansion.emit_own(cut.load_all(part), cut.result_box(part)); });
}

/// The source is stored with or without its padding, as the run decides, and that memory is read in the new shape.
void reshape_either_way(Expansion& expansion, const Window& source, const Extents& result) {
  const Expr packs = expansion.named(Expr::make(Expr::Kind::eq, product_of(source.valid), product_of(result.valid)));
  const auto stored = [&](const Extents& box) {
    Exprs shape = box.shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (box.valid[axis] != shape[axis]) shape[axis] = shape[axis] + packs * (box.valid[axis] - shape[axis]);
    }
    return Extents{shape, shape};
  };
  const Window memory = expansion.declare(source.dtype, stored(source));
  copy_window(expansion, memory, Exprs(source.rank()), source);
  Window window = expansion.alias(memory, stored(result));
  static_cast<Extents&>(window) = result;
  window.is_whole = false;
  expansion.define(std::move(window));
}

}  // namespace
}  // namespace reshaping

void expand_reshape(Expansion& expansion) {
  using namespace reshaping;
  const Window source = expansion.operand();
  const Extents result = expansion.result_extents(), from = squeezed(source), to = squeezed(result);
  if (!ways_agree(from, to)) return reshape_either_way(expansion, source, result);
  const bool is_at_rest = source.is_whole && source.tile.empty();
  if (from.shape == to.shape && !is_at_rest) return reshape_tiles(expansion, source);
  expansion.define(expansion.alias(whole(expansion, source), result, expansion.node().results.front()));
}

}  // namespace tileprobe::passes::expand
