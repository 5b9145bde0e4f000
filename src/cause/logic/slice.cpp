#include "cause/logic/slice.h"

#include <cmath>
#include <numbers>

namespace tileprobe::cause::logic {
namespace {

// The element's own nodes are computed in order, so only a long chain behind a partner goes this deep.
constexpr int kDeepestRecursion = 2000;
constexpr std::size_t kLeastRoomForPartners = 100'000;

std::uint64_t bit_of(StepId step) { return std::uint64_t{1} << (step % 64); }

/// Up to a quarter smaller, which keeps a value in its op's domain. Whole numbers may be labels or masks.
double shaken(double value, Id id) {
  return value == std::trunc(value) ? value
                                    : value * (1 - std::fmod(static_cast<double>(id) * std::numbers::phi, 1) / 4);
}

}  // namespace

Slice::Slice(const Program& program, Id element, Inputs inputs) : program_(&program), inputs_(inputs) {
  uses.push_back(use_of(element).first);
  const NodeIndex root = add(element);
  uses[kRoot].node = root;
  is_whole_ = root != kNoNode;
  for (NodeIndex index = 0; index < std::ssize(nodes); ++index) {
    if (nodes[index].is_leaf()) continue;
    computed.push_back(index);
    rounds_ |= nodes[index].event->recipe.kind == Kind::cast || nodes[index].event->recipe.kind == Kind::whole;
  }
  own_nodes_ = static_cast<NodeIndex>(nodes.size());
  own_uses_ = static_cast<UseIndex>(uses.size());
  lasting_nodes_ = nodes.size();
  lasting_uses_ = uses.size();
  std::ranges::sort(computed, {}, [&](NodeIndex index) { return nodes[index].id; });
}

std::pair<Use, Id> Slice::use_of(Id via) const {
  Use use{.via = via};
  Id id = via;
  while (id != kUnknown && use.argument == kUnknown) {
    const Event& event = program_->tape.event_of(id);
    if (!program_->passes_on(event)) return {use, id};
    if (event.role == Role::load) use.load = id;
    if (event.role == Role::argument) use.argument = id;
    id = event.operands[0].at(id - event.first);
  }
  return {use, program_->origin_of(id)};
}

NodeIndex Slice::node_at(Id id) {
  if (id == kUnknown) return kNoNode;
  if (const NodeIndex known = find(id); known != kNoNode) return known;
  const auto index = static_cast<NodeIndex>(nodes.size());
  const Event& event = program_->tape.event_of(id);
  nodes.push_back({.event = &event, .id = id, .step = program_->step_of(event)});
  index_.add(id, index);
  fresh_.push_back(index);
  return index;
}

std::size_t Slice::room_for_partners() const {
  return std::max(kLeastRoomForPartners, 2 * static_cast<std::size_t>(own_uses_));
}

void Slice::cut_back(std::size_t node_count, std::size_t use_count) {
  index_.drop_from(static_cast<NodeIndex>(node_count));
  nodes.resize(node_count);
  uses.resize(use_count);
}

NodeIndex Slice::add(Id id) {
  const std::size_t old_nodes = nodes.size(), old_uses = uses.size();
  fresh_.clear();
  const NodeIndex top = node_at(program_->origin_of(id));
  if (fresh_.empty()) return top;
  bool fails = false;
  for (std::size_t next = 0; next < fresh_.size() && !fails; ++next) {
    const NodeIndex index = fresh_[next];
    const Event& event = *nodes[index].event;
    if (event.operands.empty() || program_->is_input(event)) continue;
    nodes[index].first_use = static_cast<UseIndex>(uses.size());
    for (std::size_t slot = 0; slot < event.operands.size(); ++slot) {
      event.operands[slot].visit(event.line_of(slot, nodes[index].id - event.first), [&](flow::Run run, std::int64_t) {
        for (std::int64_t i = 0; i < run.count && !fails; ++i) {
          auto [use, origin] = use_of(run.at(i));
          use.user = index;
          use.node = node_at(origin);
          uses.push_back(use);
          fails = use.node == kNoNode || uses.size() > kMaxUses;
        }
      });
    }
    nodes[index].use_count = static_cast<UseIndex>(uses.size()) - nodes[index].first_use;
  }
  work += 8 * static_cast<std::int64_t>(uses.size() - old_uses);
  if (fails) {
    cut_back(old_nodes, old_uses);
    return kNoNode;
  }
  node_values_.resize(nodes.size());
  use_values_.resize(uses.size());
  // They were met in long runs, which a merge sort is quick with.
  std::ranges::stable_sort(fresh_, {}, [&](NodeIndex index) { return nodes[index].id; });
  std::vector<double> operands;
  for (const NodeIndex index : fresh_) {
    Node& node = nodes[index];
    const flow::Recipe& recipe = node.event->recipe;
    operands.clear();
    for (UseIndex use = node.first_use; use < node.first_use + node.use_count; ++use) {
      operands.push_back(used(use).value);
      node.steps_behind |= used(use).steps_behind | bit_of(node.step);
    }
    if (recipe.kind == Kind::constant && is_float(recipe.dtype) && !program_->is_input(*node.event)) {
      node.value = recipe.constant;
    } else if (node.is_leaf() || recipe.kind == Kind::opaque) {
      node.value = program_->tape.value(node.id);
      if (inputs_ == Inputs::shaken && node.is_data() && program_->is_common(*node.event))
        node.value = shaken(node.value, node.id);
    } else {
      node.value = exactly(*node.event, recipe, node.id - node.event->first, operands);
    }
  }
  return top;
}

UseIndex Slice::number_taken_by(StepId step, int slot) const {
  for (UseIndex use = 1; use < own_uses_; ++use) {
    if (nodes[uses[use].user].step == step && is_number(*used(use).event) && slot_of(use) == slot) return use;
  }
  return -1;
}

int Slice::slot_of(UseIndex use) const {
  if (use == kRoot) return 0;
  const Node& user = nodes[uses[use].user];
  return (use - user.first_use) / (user.use_count / static_cast<int>(user.event->operands.size()));
}

std::vector<Hop> Slice::hops_of(UseIndex use) const {
  std::vector<Hop> hops = program_->hops_behind(uses[use].via);
  if (use == kRoot) return hops;
  const Node& user = nodes[uses[use].user];
  const int slot = slot_of(use);
  const Range line = user.event->line_of(slot, user.id - user.event->first);
  hops.insert(hops.begin(), {user.event, slot, line.begin + (use - user.first_use) % line.size(), uses[use].via});
  return hops;
}

void Slice::walk(std::vector<NodeIndex> pending, bool only_live, std::vector<UseIndex>& reached) const {
  for (std::size_t next = 0; next < pending.size(); ++next) {
    const Node& node = nodes[pending[next]];
    const flow::Recipe& recipe = node.event->recipe;
    const bool multiplies = recipe.kind == Kind::dot || (recipe.kind == Kind::map && recipe.op == Op::mul);
    for (int i = 0; i < node.use_count; ++i) {
      if (only_live && multiplies && used(node.first_use + (i + node.use_count / 2) % node.use_count).value == 0)
        continue;
      if (only_live && recipe.kind == Kind::select && i != (used(node.first_use).value != 0 ? 1 : 2)) continue;
      const NodeIndex operand = uses[node.first_use + i].node;
      if (reached[operand] >= 0) continue;
      reached[operand] = node.first_use + i;
      pending.push_back(operand);
    }
  }
}

std::vector<UseIndex> Slice::reached_from(UseIndex top, bool only_live) const {
  std::vector<UseIndex> reached(nodes.size(), -1);
  reached[uses[top].node] = top;
  walk({uses[top].node}, only_live, reached);
  return reached;
}

std::vector<Id> Slice::data_behind(NodeIndex node, bool only_live) const {
  std::vector<UseIndex> reached(nodes.size(), -1);
  reached[node] = kRoot;
  walk({node}, only_live, reached);
  std::vector<Id> data;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (reached[index] >= 0 && nodes[index].is_data() && nodes[index].id != kUnknown) data.push_back(nodes[index].id);
  }
  std::ranges::sort(data);
  return data;
}

double Slice::try_out(std::span<const Edit> edits, std::span<const Swap> swaps, bool is_smooth) {
  if (uses.size() > lasting_uses_ + room_for_partners() / 2) cut_back(lasting_nodes_, lasting_uses_);
  ++trial_;
  is_smooth_ = is_smooth;
  edits_ = adopted_;
  edits_.insert(edits_.end(), edits.begin(), edits.end());
  changed_steps_ = is_smooth ? ~std::uint64_t{0} : 0;
  for (const Edit& edit : edits_) {
    changed_steps_ |= edit.filling != kNoStep ? ~std::uint64_t{0} : bit_of(edit.step);
    for (const StepId twin : program_->steps[edit.step].twins) changed_steps_ |= bit_of(twin);
  }
  for (const Swap& swap : swaps) {
    use_values_[swap.use] = {trial_, swap.value};
    if (swap.use != kRoot) changed_steps_ |= bit_of(nodes[uses[swap.use].user].step);
  }
  for (const NodeIndex index : computed) tried(index);
  work += std::ssize(computed) / 8 + std::ssize(swaps) + 8;
  return taken(kRoot, 0);
}

double Slice::taken(UseIndex use, int depth) {
  if (use_values_[use].trial == trial_) return use_values_[use].value;
  for (const Edit& edit : edits_) {
    if (edit.filling != kNoStep && edit.filling == used(use).step) return edit.constant;
  }
  return tried(uses[use].node, depth);
}

double Slice::tried(NodeIndex node, int depth) {
  if ((nodes[node].steps_behind & changed_steps_) == 0) return nodes[node].value;
  if (node_values_[node].trial != trial_) {
    const double value = depth > kDeepestRecursion ? NAN : compute(node, depth + 1);
    node_values_[node] = {trial_, value};
  }
  return node_values_[node].value;
}

double Slice::amended(const Edit& edit, const Node& node, std::int64_t position, std::int64_t count, double value,
                      int depth) {
  if (!edit.partner) return edit.amend(value, edit.constant);
  // Such a partner brings in far more data than the element itself rests on.
  if (uses.size() > lasting_uses_ + 2 * room_for_partners()) return NAN;
  const Event* execution = edit.partner->execution_for(*program_, *node.event);
  const NodeIndex partner = execution != nullptr ? add(edit.partner->element(*execution, position, count)) : kNoNode;
  work += 8;
  return partner == kNoNode ? value : edit.amend(value, tried(partner, depth));
}

double Slice::compute(NodeIndex index, int depth) {
  const Node node = nodes[index];  // A partner may add nodes.
  const Event& event = *node.event;
  if (event.recipe.kind == Kind::opaque) return node.value;
  const std::size_t base = stack_.size();
  for (UseIndex use = node.first_use; use < node.first_use + node.use_count; ++use) {
    const double value = taken(use, depth);
    stack_.push_back(value);
  }
  work += node.use_count;
  const std::int64_t result = node.id - event.first;
  const flow::Recipe* recipe = &event.recipe;
  std::optional<double> value;
  for (const Edit& edit : edits_) {
    if (!edit.covers(*program_, node.step) || edit.slot >= std::ssize(event.operands)) continue;
    if (edit.form == Edit::Form::recipe) recipe = &edit.recipe;
    if (edit.slot == kResult) continue;
    const Range line = event.line_of(edit.slot, result);
    const std::int64_t first = edit.slot * line.size();
    if (edit.form == Edit::Form::remove) value = stack_[base + first];
    if (edit.form == Edit::Form::regroup) {
      const Node inner = used(node.first_use + edit.slot);
      if (inner.use_count != 2) continue;
      const double left = taken(inner.first_use, depth), right = taken(inner.first_use + 1, depth);
      value = edit.grouping.of({left, right, stack_[base + 1 - edit.slot]});
    }
    for (std::int64_t i = 0; i < line.size() && !value; ++i) {
      if (edit.form == Edit::Form::constant && !is_number(*used(node.first_use + first + i).event)) continue;
      const double operand =
          amended(edit, node, line.begin + i, event.operands[edit.slot].size(), stack_[base + first + i], depth);
      stack_[base + first + i] = operand;
    }
  }
  if (recipe->swaps_operands) std::swap(stack_.back(), stack_[stack_.size() - 2]);
  if (!value) value = exactly(event, *recipe, result, std::span(stack_).subspan(base), is_smooth_);
  stack_.resize(base);
  for (const Edit& edit : edits_) {
    if (edit.form == Edit::Form::insert && edit.slot == kResult && edit.covers(*program_, node.step))
      value = amended(edit, node, result, event.count, *value, depth);
  }
  return *value;
}

void Slice::adopt(std::span<const Edit> edits, std::span<const Swap> swaps) {
  try_out(edits, swaps);
  for (const NodeIndex index : computed) {
    const double value = tried(index);
    nodes[index].value = value;
  }
  adopted_ = edits_;
  for (const Swap& swap : swaps) {
    const Event* event = swap.origin != kUnknown ? &program_->tape.event_of(swap.origin) : used(swap.use).event;
    uses[swap.use].node = static_cast<NodeIndex>(nodes.size());
    nodes.push_back({.event = event, .id = swap.origin, .step = program_->step_of(*event), .value = swap.value});
  }
  node_values_.resize(nodes.size());
  lasting_nodes_ = nodes.size();
  lasting_uses_ = uses.size();
}

}  // namespace tileprobe::cause::logic
