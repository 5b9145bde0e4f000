#include "passes/tensor/remove_dead_op.h"

#include <unordered_map>

#include "ir/operation.h"
#include "passes/tensor/value_lives.h"

namespace tileprobe::passes {
namespace {

class LiveNodes {
 public:
  explicit LiveNodes(const ir::Graph& graph) : owners_(memory_owners(graph)), definers_(graph.values.size(), kNone) {
    list(graph.body, kNone);
    for (const ir::Value parameter : graph.parameters) need(parameter);
    while (!pending_.empty()) {
      const Entry& entry = entries_[pending_.back()];
      pending_.pop_back();
      keep(entry.parent);
      for (const ir::Value operand : entry.node->operands) need(operand);
      entry.node->attributes.for_each_symbol([&](ir::Value symbol) { need(symbol); });
      // What a `move` does depends on whether its target has an alias.
      if (entry.node->is("move")) keep_all(aliases_, owners_[entry.node->operands.front()]);
    }
  }

  /// Call it once, on the graph's body.
  void sweep(ir::Block& block) {
    for (ir::Node& node : block) {
      if (!entries_[swept_++].is_live) node.operation = nullptr;
      for (ir::Block& inner : node.blocks) sweep(inner);
    }
    std::erase_if(block, [](const ir::Node& node) { return node.operation == nullptr; });
  }

 private:
  static constexpr std::size_t kNone = SIZE_MAX;

  struct Entry {
    const ir::Node* node;
    std::size_t parent;
    bool is_live = false;
  };
  using ByOwner = std::unordered_map<ir::Value, std::vector<std::size_t>>;

  void list(const ir::Block& block, std::size_t parent) {
    for (const ir::Node& node : block) {
      const std::size_t index = entries_.size();
      entries_.push_back({&node, parent});
      for (const ir::Value result : node.results) definers_[result] = index;
      if (node.is("alias")) aliases_[owners_[node.results.front()]].push_back(index);
      if (node.operation->writes_operand || node.is("set_scalar")) {
        writers_[owners_[node.operands.front()]].push_back(index);
      } else if ((node.results.empty() && node.blocks.empty()) || node.is("pop")) {
        keep(index);
      }
      for (const ir::Block& inner : node.blocks) list(inner, index);
    }
  }

  void keep(std::size_t index) {
    if (index == kNone || entries_[index].is_live) return;
    entries_[index].is_live = true;
    pending_.push_back(index);
  }

  void keep_all(ByOwner& nodes, ir::Value owner) {
    if (const auto found = nodes.extract(owner)) {
      for (const std::size_t index : found.mapped()) keep(index);
    }
  }

  void need(ir::Value value) {
    keep(definers_[value]);
    keep_all(writers_, owners_[value]);
  }

  std::vector<ir::Value> owners_;
  std::vector<std::size_t> definers_, pending_;
  std::vector<Entry> entries_;  // In the order of the text.
  ByOwner writers_, aliases_;
  std::size_t swept_ = 0;
};

}  // namespace

ir::Graph remove_dead_op(ir::Graph graph, const Chip& /*chip*/) {
  LiveNodes(graph).sweep(graph.body);
  return graph;
}

}  // namespace tileprobe::passes
