#include "passes/bodies.h"

#include <algorithm>
#include <iterator>

#include "ir/operation.h"

namespace tileprobe::passes {
namespace {

void rewrite_bodies_in(ir::Block& block, const ir::Usage& usage, const std::function<ir::Block(ir::Block)>& rewrite) {
  ir::Block done, body;
  const auto end_body = [&] {
    if (!body.empty()) std::ranges::move(rewrite(std::exchange(body, {})), std::back_inserter(done));
  };
  for (ir::Node& node : block) {
    if (!parts_bodies(node, usage)) {
      body.push_back(std::move(node));
      continue;
    }
    end_body();
    if (!node.is("function")) {
      for (ir::Block& inner : node.blocks) rewrite_bodies_in(inner, usage, rewrite);
    }
    done.push_back(std::move(node));
  }
  end_body();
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
  return is_control(node) && (!node.blocks.empty() || node.operation->writes_operand || node.is("set_scalar"));
}

void rewrite_bodies(ir::Graph& graph, const std::function<ir::Block(ir::Block)>& rewrite) {
  rewrite_bodies_in(graph.body, ir::Usage(graph), rewrite);
}

}  // namespace tileprobe::passes
