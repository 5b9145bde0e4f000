#include "torch_source/bindings.h"

#include <set>

namespace tileprobe::torch_source {
namespace {

bool surely_iterates(const ir::Node& loop) {
  const auto number = [&](std::string_view key) { return loop.attributes.expr(key).constant(); };
  return !loop.attributes.has("while") && number("start") && number("step") > 0 && number("stop") > number("start");
}

void visit_uses(const ir::Node& node, const std::function<void(ir::Value)>& visit) {
  for (const ir::Value operand : node.operands) visit(operand);
  node.attributes.for_each_symbol(visit);
}

/// What `list` finds at the node and inside it, each once.
template <typename List>
Values gathered(const ir::Node& outer, List list) {
  Values values;
  std::set<ir::Value> seen;
  const std::function<void(ir::Value)> add = [&](ir::Value value) {
    if (seen.insert(value).second) values.push_back(value);
  };
  if (!outer.is("task")) list(outer, add);
  for (const ir::Block& block : outer.blocks) ir::walk(block, [&](const ir::Node& node) { list(node, add); });
  return values;
}

}  // namespace

Bindings::Bindings(const ir::Graph& graph) : lives_(graph.values.size()) {
  survey(graph.body, 0);
  for (ir::Value value = 0; value < lives_.size(); ++value) bind(value);
}

void Bindings::survey(const ir::Block& block, std::size_t enclosure) {
  const bool is_together = enclosure != 0 && blocks_[enclosure].node->is("together");
  for (const ir::Node& node : block) {
    const std::size_t first = ++place_;
    visit_uses(node, [&](ir::Value value) { lives_[value].span.last = first; });
    const std::size_t home = is_together ? blocks_.size() : enclosure;
    if (is_together) blocks_.push_back({&node, enclosure, 0, true});
    // A loop's index belongs to the loop's block.
    for (const ir::Value result : node.results)
      lives_[result] = {{first, first}, node.is("loop") ? blocks_.size() : home, first};
    for (const ir::Block& inner : node.blocks) {
      blocks_.push_back({&node, home, 0, node.is("if") || (node.is("loop") && !surely_iterates(node))});
      survey(inner, blocks_.size() - 1);
    }
    if (is_together) blocks_[home].last = place_;
    if (is_together || !node.blocks.empty()) spans_[&node] = {first, place_};
  }
  blocks_[enclosure].last = place_;
}

void Bindings::bind(ir::Value value) {
  Life& life = lives_[value];
  bool needs_declaring = false;
  std::size_t at = life.block;
  for (; life.span.last > blocks_[at].last; at = blocks_[at].parent) needs_declaring |= blocks_[at].may_not_bind;
  if (!needs_declaring) return;
  while (at != 0 && !blocks_[at].node->is("task")) at = blocks_[at].parent;
  life.bound = at == 0 ? 0 : spans_.at(blocks_[at].node).first;
  declared_[blocks_[at].node].push_back(value);
}

Values Bindings::declared_in(const ir::Node* task) const {
  const auto found = declared_.find(task);
  return found == declared_.end() ? Values{} : found->second;
}

Values Bindings::taken_by(const ir::Node& node) const {
  Values values = gathered(node, [](const ir::Node& inner, const auto& add) {
    visit_uses(inner, add);
    for (const ir::Value result : inner.results) add(result);
  });
  std::erase_if(values, [&](ir::Value value) { return lives_[value].bound >= spans_.at(&node).first; });
  return values;
}

Values Bindings::given_by(const ir::Node& node) const {
  Values values = gathered(node, [](const ir::Node& inner, const auto& add) {
    if (inner.is("move") || inner.is("set_scalar") || inner.is("set_valid")) add(inner.operands.front());
    for (const ir::Value result : inner.results) add(result);
  });
  const Span span = spans_.at(&node);
  std::erase_if(values, [&](ir::Value value) {
    return lives_[value].bound >= span.first && lives_[value].span.last <= span.last;
  });
  return values;
}

}  // namespace tileprobe::torch_source
