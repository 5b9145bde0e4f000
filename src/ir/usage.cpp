#include "ir/usage.h"

#include <algorithm>

#include "ir/operation.h"

namespace tileprobe::ir {
namespace {

/// The nodes around a node, outermost first, and then itself; each with the block that it lies in.
using Path = std::vector<std::pair<const Block*, const Node*>>;

class LastUses {
 public:
  explicit LastUses(const Graph& graph) : homes_(graph.values.size()), last_(graph.values.size()) { visit(graph.body); }

  [[nodiscard]] const Node* of(Value value) const { return last_[value]; }

 private:
  void visit(const Block& block) {
    for (const Node& node : block) {
      path_.emplace_back(&block, &node);
      for (const Value operand : node.operands) {
        if (homes_[operand] != nullptr) use(operand);
      }
      for (const Value result : node.results) {
        homes_[result] = &block;
        last_[result] = &node;
      }
      for (const Block& inner : node.blocks) visit(inner);
      path_.pop_back();
    }
  }

  /// A use in an inner block lasts for as long as that block may run again. A value that is used outside its own block
  /// may come from an earlier round of any loop around it.
  void use(Value value) {
    const auto beside_definition = std::ranges::find(path_, homes_[value], &Path::value_type::first);
    last_[value] = (beside_definition != path_.end() ? *beside_definition : path_.front()).second;
    if (beside_definition == path_.end()) homes_[value] = path_.front().first;
  }

  std::vector<const Block*> homes_;
  std::vector<const Node*> last_;
  Path path_;
};

}  // namespace

Usage::Usage(const Graph& graph)
    : uses(graph.values.size()),
      is_read(graph.values.size()),
      is_written(graph.values.size()),
      is_aliased(graph.values.size()) {
  std::vector<std::pair<Value, Value>> aliases;
  walk(graph.body, [&](const Node& node) {
    for (const Value operand : node.operands) ++uses[operand];
    node.attributes.for_each_symbol([&](Value symbol) { ++uses[symbol]; });
    if (node.is("alias")) return void(aliases.emplace_back(node.results.front(), node.operands.front()));
    if (node.is("size") || node.is("valid_size")) return;
    if (node.is("function")) functions[node.attributes.integer("id")] = &node;
    if (node.is("call")) {
      for (const Node& argument : arguments_of(callee(node).blocks.front())) {
        const Value inner = argument.results.front();
        if (graph.type(inner).is_scalar) continue;
        const Value outer = node.operands[argument.attributes.integer("index")];
        if (is_read[inner]) is_read[outer] = true;
        if (is_written[inner]) is_written[outer] = true;
      }
      return;
    }
    const bool overwrites =
        node.is("move") || ((node.is("assemble") || node.is("copy_out")) && !node.attributes.flag("atomic"));
    for (std::size_t i = overwrites ? 1 : 0; i < node.operands.size(); ++i) is_read[node.operands[i]] = true;
    if (node.operation->writes_operand) is_written[node.operands.front()] = true;
  });
  for (auto pair = aliases.rbegin(); pair != aliases.rend(); ++pair) {
    is_aliased[pair->first] = is_aliased[pair->second] = true;
    if (is_read[pair->first]) is_read[pair->second] = true;
    if (is_written[pair->first]) is_written[pair->second] = true;
  }
  const LastUses last_uses(graph);
  for (Value value = 0; value < graph.values.size(); ++value) {
    if (last_uses.of(value) != nullptr && !graph.type(value).is_scalar)
      dead_after[last_uses.of(value)].push_back(value);
  }
}

}  // namespace tileprobe::ir
