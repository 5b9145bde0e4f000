#include "passes/footprint.h"

#include <algorithm>
#include <unordered_map>

#include "ir/operation.h"

namespace tileprobe::passes {

Box Reach::within(const Shape& shape, std::span<const std::int64_t> scalars) const {
  Box box{Shape(shape.size()), shape};
  for (std::size_t axis = 0; axis < offsets.size(); ++axis) {
    const std::optional<std::int64_t> offset = offsets[axis].evaluate(scalars);
    if (!offset) continue;
    const std::int64_t begin = std::clamp(*offset, -extents[axis], shape[axis]);
    box.offsets[axis] = std::max<std::int64_t>(begin, 0);
    box.extents[axis] = std::min(begin + extents[axis], shape[axis]) - box.offsets[axis];
  }
  return box;
}

std::vector<Reach> footprint(const ir::Node& function, const ir::Graph& graph) {
  const ir::Block& block = function.blocks.front();
  std::unordered_map<ir::Value, std::size_t> arguments;
  for (const ir::Node& argument : ir::arguments_of(block))
    arguments[argument.results.front()] = argument.attributes.integer("index");

  const auto add_box = [&](Reach& reach, const ir::Node& copy, const ir::Type& tile) {
    const ir::Exprs& offsets = copy.attributes.exprs("offsets");
    bool is_known = !tile.is_dynamic();
    for (const ir::Expr& offset : offsets)
      offset.for_each_symbol([&](ir::Value symbol) { is_known &= arguments.contains(symbol); });
    if (!is_known) return;
    reach.is_whole = false;
    reach.offsets = offsets;
    reach.extents = tile.shape;
  };

  std::vector<Reach> reaches;
  for (std::size_t place = 0; place < block.size(); ++place) {
    const ir::Node& node = block[place];
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const auto argument = arguments.find(node.operands[i]);
      if (argument == arguments.end()) continue;
      Reach reach{.node = place, .operand = argument->second, .is_whole = true};
      if (i == 0 && node.operation->writes_operand) reach.use = Use::write;
      if (node.is("copy_in") || node.is("view")) add_box(reach, node, graph.type(node.results.front()));
      if (i == 0 && (node.is("copy_out") || node.is("assemble"))) {
        if (node.attributes.flag("atomic")) reach.use = Use::add;
        add_box(reach, node, graph.type(node.operands.back()));
      }
      reaches.push_back(std::move(reach));
    }
  }
  return reaches;
}

}  // namespace tileprobe::passes
