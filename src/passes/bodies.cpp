#include "passes/bodies.h"

#include <algorithm>
#include <iterator>
#include <optional>

#include "ir/operation.h"

namespace tileprobe::passes {
namespace {

bool always_parts_bodies(const ir::Node& node) {
  return (!node.blocks.empty() || node.operation->writes_operand || node.is("set_scalar")) && is_control(node);
}

/// `usage` may be empty if the graph has no `element`.
void rewrite_bodies_in(ir::Block& block, const std::optional<ir::Usage>& usage,
                       const std::function<ir::Block(ir::Block)>& rewrite) {
  const auto parts = [&](const ir::Node& node) {
    return usage ? parts_bodies(node, *usage) : always_parts_bodies(node);
  };
  ir::Block done;
  for (auto first = block.begin(); first != block.end();) {
    const auto border = std::find_if(first, block.end(), parts);
    if (first != border) {
      ir::Block body = rewrite({std::move_iterator(first), std::move_iterator(border)});
      done.insert(done.end(), std::move_iterator(body.begin()), std::move_iterator(body.end()));
    }
    if (border == block.end()) break;
    if (!border->is("function")) {
      for (ir::Block& inner : border->blocks) rewrite_bodies_in(inner, usage, rewrite);
    }
    done.push_back(std::move(*border));
    first = border + 1;
  }
  block = std::move(done);
}

}  // namespace

bool is_control(const ir::Node& node) {
  static constexpr std::string_view kNames[] = {"loop",       "if",          "function",   "scalar",
                                                "set_scalar", "size",        "valid_size", "set_valid",
                                                "element",    "set_element", "declare",    "alias"};
  return std::ranges::count(kNames, node.operation->name) > 0;
}

bool parts_bodies(const ir::Node& node, const ir::Usage& usage) {
  if (node.is("element")) return usage.is_written[node.operands.front()] || usage.is_aliased[node.operands.front()];
  return always_parts_bodies(node);
}

void rewrite_bodies(ir::Graph& graph, const std::function<ir::Block(ir::Block)>& rewrite) {
  std::optional<ir::Usage> usage;
  ir::walk(graph.body, [&](const ir::Node& node) {
    if (!usage && node.is("element")) usage.emplace(graph);
  });
  rewrite_bodies_in(graph.body, usage, rewrite);
}

}  // namespace tileprobe::passes
