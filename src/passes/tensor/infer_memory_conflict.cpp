#include "passes/tensor/infer_memory_conflict.h"

#include <numeric>
#include <span>
#include <utility>

#include "ir/operation.h"
#include "passes/tensor/editing.h"
#include "passes/tensor/remove_dead_op.h"
#include "passes/tensor/value_lives.h"

namespace tileprobe::passes {
namespace {

void drop_observations(ir::Block& block) {
  std::erase_if(block, [](const ir::Node& node) { return node.is("print") || node.is("save"); });
  for (ir::Node& node : block) {
    for (ir::Block& inner : node.blocks) drop_observations(inner);
  }
}

class MemoryConflicts {
 public:
  explicit MemoryConflicts(ir::Graph& graph) : graph_(graph), lives_(graph), memories_(graph.values.size()) {
    std::iota(memories_.begin(), memories_.end(), 0);
  }

  void resolve(ir::Block& block) {
    for (ir::Node& node : std::exchange(block, {})) {
      for (ir::Block& inner : node.blocks) resolve(inner);
      if (node.operation->writes_operand) copy_what_is_overwritten(node, block);
      if (!conflicts(node)) {
        block.push_back(std::move(node));
      } else if (node.is("bind")) {
        block.emplace_back(std::move(node)).operation = ir::find_operation("clone");
      } else {
        const ir::Value result = node.results.front();
        node.results = {value_like(result)};
        block.push_back(node);
        block.push_back(clone(result, node.results.front(), node));
      }
    }
  }

 private:
  bool conflicts(const ir::Node& node) {
    if (node.is("full")) return lives_.needs_memory(node.results.front());
    if (!node.is("view") && !node.is("copy_in") && !node.is("bind") && !node.is("reshape")) return false;
    const ir::Value result = node.results.front(), memory = memories_[node.operands.front()];
    if (!lives_.may_share(result, memory)) return true;
    memories_[result] = memory;
    return false;
  }

  void copy_what_is_overwritten(ir::Node& write, ir::Block& into) {
    for (ir::Value& operand : std::span(write.operands).subspan(1)) {
      if (lives_.owner(operand) != lives_.owner(write.operands.front())) continue;
      into.push_back(clone(value_like(operand), operand, write));
      operand = into.back().results.front();
    }
  }

  ir::Value value_like(ir::Value value) { return graph_.add_value(graph_.type(value)); }

  static ir::Node clone(ir::Value result, ir::Value source, const ir::Node& cause) {
    ir::Attributes hints = inherited_hints(cause);
    if (const ir::Attribute* tile = cause.attributes.find("vec_tile")) hints.set("vec_tile", *tile);
    return {ir::find_operation("clone"), {source}, {result}, std::move(hints), {}, cause.site};
  }

  ir::Graph& graph_;
  ValueLives lives_;
  std::vector<ir::Value> memories_;  // Where each value is read from.
};

}  // namespace

ir::Graph infer_memory_conflict(ir::Graph graph, const Chip& chip) {
  drop_observations(graph.body);
  graph = remove_dead_op(std::move(graph), chip);
  MemoryConflicts(graph).resolve(graph.body);
  return graph;
}

}  // namespace tileprobe::passes
