#include "passes/tensor/value_lives.h"

#include <algorithm>
#include <numeric>

#include "ir/operation.h"

namespace tileprobe::passes {

std::vector<ir::Value> memory_owners(const ir::Graph& graph) {
  std::vector<ir::Value> owners(graph.values.size());
  std::iota(owners.begin(), owners.end(), 0);
  ir::walk(graph.body, [&](const ir::Node& node) {
    if (node.is("alias")) owners[node.results.front()] = owners[node.operands.front()];
  });
  return owners;
}

class ValueLives::Survey {
 public:
  explicit Survey(ValueLives& lives) : lives_(lives.lives_), owners_(lives.owners_) {}

  void visit(const ir::Block& block, bool repeats) {
    const std::size_t id = depths_.size();
    depths_.push_back(open_.size());
    open_.push_back({id, repeats});
    for (const ir::Node& node : block) {
      ++place_;
      for (const ir::Value operand : node.operands) use(operand);
      node.attributes.for_each_symbol([&](ir::Value symbol) { use(symbol); });
      if (node.operation->writes_operand || (node.is("set_scalar") && !node.attributes.flag("frozen")))
        lives_[owners_[node.operands.front()]].writes.push_back(place_);
      if (node.is("alias")) lives_[node.operands.front()].is_aliased = true;
      // A loop's index belongs to the loop's block.
      for (const ir::Value result : node.results)
        lives_[result] = {place_, place_, node.is("loop") ? depths_.size() : id};
      for (const ir::Block& inner : node.blocks) visit(inner, node.is("loop"));
    }
    for (const ir::Value value : open_.back().needed_again) lives_[value].last = place_;
    open_.pop_back();
  }

 private:
  struct OpenBlock {
    std::size_t id;
    bool repeats;
    std::vector<ir::Value> needed_again;
  };

  void use(ir::Value value) {
    Life& life = lives_[value];
    life.last = place_;
    const std::size_t depth = depths_[life.block];
    if (depth >= open_.size() || open_[depth].id != life.block) return void(life.escapes = true);
    const auto loop = std::find_if(open_.begin() + static_cast<std::ptrdiff_t>(depth) + 1, open_.end(),
                                   [](const OpenBlock& block) { return block.repeats; });
    if (loop != open_.end()) loop->needed_again.push_back(value);
  }

  std::vector<Life>& lives_;
  const std::vector<ir::Value>& owners_;
  std::vector<std::size_t> depths_;  // By block.
  std::vector<OpenBlock> open_;
  std::size_t place_ = 0;
};

ValueLives::ValueLives(const ir::Graph& graph) : owners_(memory_owners(graph)), lives_(graph.values.size()) {
  Survey(*this).visit(graph.body, false);
}

bool ValueLives::needs_memory(ir::Value value) const {
  return changes(value) || lives_[value].is_aliased || escapes(value);
}

bool ValueLives::may_share(ir::Value copy, ir::Value source) const {
  if (needs_memory(copy)) return false;
  const std::vector<std::size_t>& writes = lives_[owner(source)].writes;
  const auto next = std::ranges::upper_bound(writes, lives_[copy].first);
  return next == writes.end() || *next > lives_[copy].last;
}

}  // namespace tileprobe::passes
