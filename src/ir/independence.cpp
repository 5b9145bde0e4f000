#include "ir/independence.h"

#include <algorithm>
#include <set>

#include "ir/operation.h"

namespace tileprobe::ir {
namespace {

class BorderSearch {
 public:
  BorderSearch(const Node& loop, const Graph& graph) : graph_(graph), own_uses_{{loop.results.front(), 0}} {
    walk(loop.blocks.front(), [&](const Node& node) {
      for (const Value result : node.results) own_uses_[result] = 0;
    });
    carries_ = loop.attributes.has("while");
    std::set<Value> assigned{loop.results.front()};
    visit(loop.blocks.front(), assigned);
  }

  [[nodiscard]] std::optional<LoopBorder> border(const Usage& usage) const {
    const auto is_used_outside = [&](const auto& own) { return own.second != usage.uses[own.first]; };
    const auto is_read = [&](Value value) { return read_.contains(value); };
    if (carries_ || std::ranges::any_of(own_uses_, is_used_outside) || std::ranges::any_of(written_, is_read))
      return std::nullopt;
    return LoopBorder{{read_.begin(), read_.end()}, {written_.begin(), written_.end()}};
  }

 private:
  /// `assigned` holds the values that this iteration is sure to have given contents.
  void visit(const Block& block, std::set<Value>& assigned) {
    for (const Node& node : block) {
      carries_ |= node.is("call") || node.is("set_valid");
      carries_ |= tasks_ == 0 && node.attributes.has("channel");  // A task has channels of its own.
      node.attributes.for_each_symbol([&](Value symbol) { use(symbol, assigned); });
      for (std::size_t i = node.operands.size(); i-- > 0;) {
        if (i == 0 && (node.operation->writes_operand || node.is("set_scalar"))) {
          write(node, assigned);
        } else {
          use(node.operands[i], assigned);
        }
      }
      // A write through such an alias would reach a tensor that the other iterations read.
      if (node.is("alias") &&
          (!own_uses_.contains(node.operands.front()) || outer_aliases_.contains(node.operands.front())))
        outer_aliases_.insert(node.results.front());
      assigned.insert(node.results.begin(), node.results.end());
      visit_blocks(node, assigned);
    }
  }

  void visit_blocks(const Node& node, std::set<Value>& assigned) {
    if (node.blocks.empty()) return;
    std::vector<std::set<Value>> after(node.blocks.size(), assigned);
    tasks_ += node.is("task");
    for (std::size_t i = 0; i < after.size(); ++i) visit(node.blocks[i], after[i]);
    tasks_ -= node.is("task");
    if (!node.is("if")) return;
    std::ranges::set_intersection(after[0], after[1], std::inserter(assigned, assigned.end()));
  }

  void use(Value value, const std::set<Value>& assigned) {
    if (const auto own = own_uses_.find(value); own != own_uses_.end()) {
      ++own->second;
      carries_ |= !assigned.contains(value);
    } else if (!graph_.type(value).is_scalar) {
      read_.insert(value);
    }
  }

  void write(const Node& node, std::set<Value>& assigned) {
    const Value target = node.operands.front();
    if (!own_uses_.contains(target)) {
      written_.insert(target);
      carries_ |= node.is("set_scalar") || !node.results.empty();
      return;
    }
    carries_ |= outer_aliases_.contains(target);
    if (node.is("move") || (node.is("set_scalar") && !node.attributes.flag("frozen"))) assigned.insert(target);
    use(target, assigned);
  }

  const Graph& graph_;
  std::unordered_map<Value, std::int64_t> own_uses_;  // Of each value that the loop defines.
  std::set<Value> read_, written_, outer_aliases_;
  int tasks_ = 0;  // Around the node that is visited, within the loop.
  bool carries_ = false;
};

}  // namespace

std::optional<LoopBorder> border_of_independent(const Node& loop, const Graph& graph, const Usage& usage) {
  return BorderSearch(loop, graph).border(usage);
}

}  // namespace tileprobe::ir
