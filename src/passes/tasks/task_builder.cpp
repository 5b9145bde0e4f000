#include "passes/tasks/task_builder.h"

#include <algorithm>

#include "ir/operation.h"
#include "passes/hardware.h"
#include "tensor/layout.h"

namespace tileprobe::passes::tasks {
namespace {

using ir::Node;
using ir::Space;
using ir::Value;

/// A copy that has lain unused for more steps is made again.
constexpr std::size_t kLongestWait = 256;

}  // namespace

std::optional<Overflow> TaskBuilder::add(const Node& node, std::span<const Value> dying) {
  std::optional<Overflow> overflow;
  for (const bool is_frugal : {false, true}) {
    attempt_ = {is_frugal, steps_.size(), tiles_.size()};
    add_step(node, false, dying);
    overflow = find_overflow(node);
    if (!overflow) break;
    take_back();
  }
  return overflow;
}

std::optional<std::size_t> TaskBuilder::find(Value value) const {
  const auto found = latest_tile_.find(value);
  if (found == latest_tile_.end() || found->second >= tiles_.size()) return std::nullopt;
  const Tile& tile = tiles_[found->second];
  if (tile.original != value) return std::nullopt;  // It was taken back.
  const bool is_stale =
      attempt_.is_frugal ? found->second < attempt_.first_tile : tile.last_step + kLongestWait < steps_.size();
  return tile.is_copy && (tile.is_overwritten || is_stale) ? std::nullopt : std::optional(found->second);
}

std::size_t TaskBuilder::tile_for(Value value, const Node& user) {
  if (gm_.has(value)) return kElsewhere;
  if (const auto tile = find(value)) return *tile;
  if (const Node* maker = units_.cheap_maker(value)) {
    add_step(*maker, true, {});
  } else if (user.is("view")) {
    return kElsewhere;  // It will load just its part.
  } else {
    ir::Type type = graph_.type(value);
    if (type.space != Space::global) type.space = Space::ub;
    steps_.push_back({.node = &user, .is_fetch = true, .first_result = tiles_.size()});
    add_tile(value, std::move(type), true, true);
  }
  return tiles_.size() - 1;
}

void TaskBuilder::add_step(const Node& node, bool is_cheap, std::span<const Value> dying) {
  const std::size_t first_own_tile = tiles_.size();
  if (node.is("matmul")) {  // L1 holds the tiles of both factors at once.
    for (const Value factor : std::span(node.operands).first(2)) {
      const Node* view = find(factor) ? nullptr : units_.cheap_maker(factor);
      if (view != nullptr) tile_for(view->operands.front(), *view);
    }
  }
  std::vector<std::size_t> operands;
  for (const Value operand : node.operands) operands.push_back(tile_for(operand, node));
  steps_.push_back({.node = &node, .operands = operands, .first_result = tiles_.size()});
  for (const std::size_t tile : operands) {
    if (tile == kElsewhere) continue;
    attempt_.prolonged.emplace_back(tile, tiles_[tile].last_step);
    set_last_step(tile, steps_.size() - 1);
  }
  const bool takes_room = node.results.size() != 1 || !takes_a_place(node, first_own_tile, dying);
  for (const Value result : node.results) add_tile(result, graph_.type(result), is_cheap, takes_room);
}

/// Whether the result of the last step lies where an operand did.
bool TaskBuilder::takes_a_place(const Node& node, std::size_t first_own_tile, std::span<const Value> dying) {
  const ir::Type& result = graph_.type(node.results.front());
  for (const std::size_t index : steps_.back().operands) {
    if (index == kElsewhere) continue;
    Tile& tile = tiles_[index];
    const bool is_free = tile.is_copy ? index >= first_own_tile : std::ranges::count(dying, tile.original) > 0;
    const bool accumulates = result.space == Space::l0c && tile.type.space == Space::l0c;
    if (accumulates || (attempt_.is_frugal && is_free && may_overwrite(node, result, tile.type)))
      return tile.is_overwritten = true;
  }
  return false;
}

void TaskBuilder::add_tile(Value original, ir::Type type, bool is_copy, bool takes_room) {
  if (takes_room) steps_.back().bytes[static_cast<int>(type.space)] += bytes_on_chip(type);
  latest_tile_[original] = tiles_.size();
  tiles_.push_back({original, std::move(type), steps_.size() - 1, is_copy});
}

void TaskBuilder::set_last_step(std::size_t index, std::size_t step) {
  Tile& tile = tiles_[index];
  const std::int64_t bytes = bytes_on_chip(tile.type);
  const auto space = static_cast<int>(tile.type.space);
  while (tile.last_step < step) steps_[++tile.last_step].bytes[space] += bytes;
  while (tile.last_step > step) steps_[tile.last_step--].bytes[space] -= bytes;
}

std::optional<Overflow> TaskBuilder::find_overflow(const Node& node) const {
  std::size_t first = attempt_.first_step;
  for (const auto& [tile, last_step] : attempt_.prolonged) first = std::min(first, last_step);
  for (const Space space : {Space::ub, Space::l0a, Space::l0b, Space::l0c, Space::bias, Space::l1}) {
    std::int64_t most = 0;
    for (const Step& step : std::span(steps_).subspan(first))
      most = std::max(most, step.bytes[static_cast<int>(space)]);
    if (most <= capacity(space, chip_)) continue;
    Overflow overflow{node, space, most};
    for (const Tile& tile : std::span(tiles_).subspan(attempt_.first_tile)) overflow.tiles.push_back(tile.type);
    return overflow;
  }
  return std::nullopt;
}

void TaskBuilder::take_back() {
  std::for_each(attempt_.prolonged.rbegin(), attempt_.prolonged.rend(),
                [&](const auto& old) { set_last_step(old.first, old.second); });
  steps_.resize(attempt_.first_step);
  tiles_.resize(attempt_.first_tile);
}

Node TaskBuilder::finish() {
  ir::Block block;
  std::vector<Value> values;  // Of the tiles.
  const Node* chief = steps_.back().node;
  bool is_cube = false;
  for (const Step& step : steps_) {
    if (step.is_fetch) {
      const Tile& tile = tiles_[step.first_result];
      block.push_back(whole_view(tile.original, tile.type.space, *step.node, graph_));
      values.push_back(block.back().results.front());
      continue;
    }
    Node& node = block.emplace_back(*step.node);
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      if (step.operands[i] != kElsewhere) node.operands[i] = values[step.operands[i]];
    }
    for (Value& result : node.results) {
      if (!defined_.insert(result).second) result = graph_.add_value(graph_.type(result), graph_.values[result].name);
      values.push_back(result);
    }
    is_cube |= node.is("matmul");
    if (!node.results.empty() && !node.is("view")) chief = step.node;
  }
  Node task = graph_.make("task", {}, {{"core", std::string(is_cube ? "cube" : "vector")}}, chief->site);
  task.blocks.front() = std::move(block);
  for (const Tile& tile : tiles_) latest_tile_.erase(tile.original);
  steps_.clear();
  tiles_.clear();
  return task;
}

}  // namespace tileprobe::passes::tasks
