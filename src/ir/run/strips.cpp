#include "ir/run/strips.h"

#include <atomic>
#include <map>

#include "base/parallel.h"

namespace tileprobe::ir {
namespace {

// A few strips of fp32 fit the second-level cache of any CPU, and each is worth the cost of running a node.
constexpr std::int64_t kStripElements = 1 << 14;
constexpr std::int64_t kLeastStrips = 4;

Shape rows_of(const Shape& shape) { return {shape.begin(), shape.end() - (shape.empty() ? 0 : 1)}; }

bool works_by_rows(const Node& node, const Graph& graph) {
  const auto is_narrow = [&](Value value) {
    return bits(graph.type(value).dtype) < 8 || graph.type(value).is_dynamic();
  };
  if (node.results.size() != 1 || std::ranges::any_of(node.operands, is_narrow) || is_narrow(node.results.front()))
    return false;
  if (node.operation->spread == Spread::elementwise || node.is("bind")) return true;
  const Shape& result = graph.type(node.results.front()).shape;
  return node.is("reduce") && node.attributes.flag("keepdim") &&
         node.attributes.integer("axis") + 1 == std::ssize(result);
}

/// The part of a tensor that goes with a strip of `rows`, to which its own rows broadcast.
Box part_for(const Box& strip, const Shape& rows, const Held& held) {
  Box part{Shape(held.shape.size()), held.valid};
  const std::size_t added = rows.size() + 1 - held.shape.size();
  for (std::size_t axis = 0; axis + 1 < held.shape.size(); ++axis) {
    if (held.shape[axis] != rows[added + axis]) continue;
    part.offsets[axis] = strip.offsets[added + axis];
    part.extents[axis] = strip.extents[added + axis];
  }
  return part;
}

}  // namespace

/// Neighbouring nodes whose results all have the same rows.
struct Strips::Chain {
  Shape rows;
  std::int64_t widest_row = 1;
  std::size_t length = 0;
  std::vector<const Node*> members;
  std::vector<const Node*> others;  ///< They stand among the members, need none of them, and run first.
  std::vector<Value> inputs;
  std::map<Value, std::int64_t> inner_uses;  ///< Of each member's result.
  std::multimap<const Node*, Value> dead_after;

  Chain(std::span<const Node> nodes, const Graph& graph) : rows(rows_of(graph.type(nodes[0].results[0]).shape)) {
    const auto is_inner = [&](Value value) { return inner_uses.contains(value); };
    std::size_t others_before_last = 0;
    for (const Node& node : nodes) {
      if (works_by_rows(node, graph) && !graph.type(node.results[0]).shape.empty() &&
          rows_of(graph.type(node.results[0]).shape) == rows) {
        add(node, graph);
        length = &node - nodes.data() + 1;
        others_before_last = others.size();
      } else if (node.blocks.empty() && !node.results.empty() && !node.operation->writes_operand &&
                 std::ranges::none_of(node.operands, is_inner)) {
        others.push_back(&node);
      } else {
        break;
      }
    }
    others.resize(others_before_last);
    std::map<Value, const Node*> last_users;
    for (const Node* member : members) {
      for (const Value value : member->operands) last_users[value] = member;
      last_users[member->results[0]] = member;
    }
    for (const auto& [value, member] : last_users) dead_after.emplace(member, value);
  }

  void add(const Node& node, const Graph& graph) {
    members.push_back(&node);
    for (const Value operand : node.operands) {
      if (const auto inner = inner_uses.find(operand); inner != inner_uses.end()) {
        ++inner->second;
      } else if (std::ranges::count(inputs, operand) == 0) {
        inputs.push_back(operand);
      }
      if (const Shape& shape = graph.type(operand).shape; !shape.empty())
        widest_row = std::max(widest_row, shape.back());
    }
    inner_uses[node.results[0]] = 0;
  }
};

/// What one thread needs to run strips.
struct Strips::Lane {
  explicit Lane(const State& parent)
      : options{.garbage = parent.options.garbage, .tracks = false}, state(parent.graph, parent.usage, options) {}

  RunOptions options;
  State state;
};

/// One execution of a chain.
class Strips::Pass {
 public:
  Pass(const Chain& chain, State& state) : chain_(chain), state_(state), valid_(chain.rows.size(), -1) {}

  /// False if the inputs disagree about which rows are valid.
  bool take_inputs() {
    for (const Value input : chain_.inputs) {
      const Held& held = inputs_.emplace_back(state_.read(input));
      const std::size_t added = chain_.rows.size() + 1 - held.shape.size();
      for (std::size_t axis = 0; axis + 1 < held.shape.size(); ++axis) {
        if (held.valid[axis] == 0) return false;
        if (held.shape[axis] != chain_.rows[added + axis]) continue;
        const std::int64_t earlier = std::exchange(valid_[added + axis], held.valid[axis]);
        if (earlier >= 0 && earlier != held.valid[axis]) return false;
      }
    }
    return true;
  }

  /// `next` is the node after the chain, if there is one.
  void run(const Node* next, std::vector<std::unique_ptr<Lane>>& lanes) {
    cut();
    while (std::ssize(lanes) < thread_count()) lanes.push_back(std::make_unique<Lane>(state_));
    // One row tells how long the valid part of each result's rows is.
    const Box first_row{Shape(valid_.size()), Shape(valid_.size(), 1)};
    run_strip(first_row, lanes.front()->state, [&](Value value, const Held& row) { prepare_output(value, row, next); });
    std::atomic<std::int64_t> taken = 0;
    parallel_tasks(std::ssize(lanes), [&](std::int64_t lane) {
      for (std::int64_t number = 0; (number = taken++) < count_of(counts_);) {
        const Box box = strip(number);
        run_strip(box, lanes[lane]->state, [&](Value value, const Held& part) {
          const Held& whole = outputs_.at(value);
          copy_into(slice(whole.data, part_for(box, chain_.rows, whole)), crop(part.data, part.valid));
        });
      }
    });
    for (auto& [value, whole] : outputs_) state_.borrow(value, {std::move(whole), value});
  }

 private:
  void cut() {
    extents_ = counts_ = valid_;
    std::int64_t room = kStripElements / chain_.widest_row;
    for (std::size_t axis = valid_.size(); axis-- > 0;) {
      extents_[axis] = std::clamp<std::int64_t>(room, 1, valid_[axis]);
      counts_[axis] = (valid_[axis] + extents_[axis] - 1) / extents_[axis];
      room /= valid_[axis];
    }
  }

  [[nodiscard]] Box strip(std::int64_t number) const {
    Box box{coordinates_of(counts_, number), extents_};
    for (std::size_t axis = 0; axis < valid_.size(); ++axis) {
      box.offsets[axis] *= extents_[axis];
      box.extents[axis] = std::min(extents_[axis], valid_[axis] - box.offsets[axis]);
    }
    return box;
  }

  /// To the operations, a strip is a tensor of which only a few rows are valid.
  void run_strip(const Box& box, State& lane, const std::function<void(Value, const Held&)>& deliver) const {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const Box part = part_for(box, chain_.rows, inputs_[i]);
      lane.borrow(chain_.inputs[i], {{inputs_[i].shape, part.extents, slice(inputs_[i].data, part)}, chain_.inputs[i]});
    }
    for (const Node* member : chain_.members) {
      Step(lane, *member).execute();
      const Value result = member->results[0];
      if (outer_uses(result) > 0) deliver(result, lane.read(result));
      for (auto [dead, end] = chain_.dead_after.equal_range(member); dead != end; ++dead) lane.release(dead->second);
    }
  }

  [[nodiscard]] std::int64_t outer_uses(Value result) const {
    return state_.usage.uses[result] - chain_.inner_uses.at(result);
  }

  void prepare_output(Value value, const Held& row, const Node* next) {
    Shape valid = valid_;
    valid.push_back(row.valid.back());
    std::optional<Tensor> place =
        next != nullptr && outer_uses(value) == 1 ? final_place(value, valid, *next) : std::nullopt;
    outputs_[value] = {row.shape, valid, place ? std::move(*place) : allocate(row.data.dtype, valid)};
  }

  /// A result that is only stored into an argument is made there, and the store finds nothing left to copy.
  std::optional<Tensor> final_place(Value value, const Shape& valid, const Node& store) {
    if (!store.is("move") && !(store.is("assemble") && !store.attributes.flag("atomic"))) return std::nullopt;
    const Value target = store.operands[0];
    const auto is_disturbed = [&](Value input) { return state_.share_memory(input, target); };
    if (store.operands[1] != value || state_.argument_of(target) == nullptr ||
        std::ranges::any_of(chain_.inputs, is_disturbed))
      return std::nullopt;
    const Tensor memory = state_.writable_data(target);
    if (memory.dtype != state_.graph.type(value).dtype || memory.shape.size() != valid.size()) return std::nullopt;
    Shape offsets(valid.size());
    for (std::size_t axis = 0; axis < valid.size(); ++axis) {
      if (store.is("assemble"))
        offsets[axis] = store.attributes.exprs("offsets")[axis].evaluate(state_.scalars).value_or(-1);
      if (offsets[axis] < 0 || offsets[axis] > memory.shape[axis] - valid[axis]) return std::nullopt;
    }
    return slice(memory, {offsets, valid});
  }

  const Chain& chain_;
  State& state_;
  Shape valid_;    // Of the rows.
  Shape extents_;  // Of a whole strip.
  Shape counts_;   // Of the strips along each axis.
  std::vector<Held> inputs_;
  std::map<Value, Held> outputs_;
};

Strips::Strips(State& state) : state_(state) {}
Strips::~Strips() = default;

std::size_t Strips::run(std::span<const Node> nodes) {
  const Node& first = nodes.front();
  const Graph& graph = state_.graph;
  const auto is_large = [&](Value value) { return count_of(graph.type(value).shape) >= kLeastStrips * kStripElements; };
  if (!works_by_rows(first, graph) || graph.type(first.results[0]).shape.size() < 2 ||
      std::ranges::none_of(first.operands, is_large))
    return 0;
  std::unique_ptr<Chain>& chain = chains_[&first];
  if (!chain) chain = std::make_unique<Chain>(nodes, graph);
  if (count_of(chain->rows) < kLeastStrips) return 0;

  for (const Node* other : chain->others) Step(state_, *other).execute();
  if (Pass pass(*chain, state_); pass.take_inputs()) {
    pass.run(chain->length < nodes.size() ? &nodes[chain->length] : nullptr, lanes_);
  } else {
    for (const Node* member : chain->members) Step(state_, *member).execute();
  }
  return chain->length;
}

}  // namespace tileprobe::ir
