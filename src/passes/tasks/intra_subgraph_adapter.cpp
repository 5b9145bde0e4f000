#include "passes/tasks/intra_subgraph_adapter.h"

#include <algorithm>
#include <iterator>

#include "base/error.h"
#include "passes/bodies.h"
#include "passes/tasks/tile_validity.h"
#include "passes/value_map.h"

namespace tileprobe::passes {
namespace tasks {
namespace {

class Adapter {
 public:
  Adapter(ir::Graph& graph, GmTensors& gm) : graph_(graph), gm_(gm), valid_(graph, gm) {}

  ir::Block run(ir::Block body) {
    ir::Block tasks;
    for (ir::Node& node : body) {
      if (!is_control(node) && !node.is("task")) refuse("{} lies in no task", describe(node, graph_));
      (is_control(node) ? control_ : tasks).push_back(std::move(node));
    }
    for (ir::Node& task : tasks) add_loads(task);
    for (ir::Node& task : tasks) add_stores(task);
    valid_.define_scalars(tasks, control_);
    std::ranges::move(tasks, std::back_inserter(control_));
    return std::move(control_);
  }

 private:
  struct Tile {
    const ir::Node* task = nullptr;
    Site site = kNoSite;
    std::optional<ir::Value> in_gm;
  };

  void load_from_gm(ir::Node& view) {
    ir::Value& source = view.operands.front();
    Tile& tile = tiles_.at(source);
    if (!tile.in_gm) tile.in_gm = gm_.declare_for(source, tile.site, graph_, control_);
    source = *tile.in_gm;
    view.attributes.set("valid", valid_.of(view.results.front()));
  }

  [[nodiscard]] bool is_foreign(ir::Value value, const ir::Node& task) const {
    const auto tile = tiles_.find(value);
    return tile != tiles_.end() && tile->second.task != &task;
  }

  void add_loads(ir::Node& task) {
    ir::Block& block = task.blocks.front();
    for (ir::Node& node : std::exchange(block, {})) {
      for (ir::Value& operand : node.operands) {
        if (node.is("view") || !is_foreign(operand, task)) continue;
        const ir::Space space = node.is("assemble") ? ir::Space::ub : graph_.type(operand).space;
        valid_.learn(block.emplace_back(whole_view(operand, space, node, graph_)));
        load_from_gm(block.back());
        operand = block.back().results.front();
      }
      valid_.learn(node);
      if (node.is("view") && is_foreign(node.operands.front(), task)) load_from_gm(node);
      for (const ir::Value result : node.results) tiles_[result] = {&task, node.site};
      block.push_back(std::move(node));
    }
  }

  void add_stores(ir::Node& task) {
    ir::Block& block = task.blocks.front();
    for (ir::Node& node : std::exchange(block, {})) {
      const std::vector<ir::Value> results = node.results;
      block.push_back(std::move(node));
      for (const ir::Value result : results) {
        const Tile& tile = tiles_[result];
        if (!tile.in_gm) continue;
        const ir::Exprs origin(graph_.type(result).shape.size());
        block.push_back(graph_.make("assemble", {*tile.in_gm, result}, {{"offsets", origin}}, tile.site));
      }
    }
  }

  ir::Graph& graph_;
  GmTensors& gm_;
  TileValidity valid_;
  ir::Block control_;
  ValueMap<Tile> tiles_;
};

}  // namespace
}  // namespace tasks

ir::Graph intra_subgraph_adapter(ir::Graph graph, const Chip& /*chip*/) {
  tasks::GmTensors gm(graph);
  rewrite_bodies(graph, [&](ir::Block body) { return tasks::Adapter(graph, gm).run(std::move(body)); });
  return graph;
}

}  // namespace tileprobe::passes
