#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// The kind of graph that a pass leaves.
enum class Level : std::uint8_t { tensor, tile, block, execute };

/// What a graph has settled for itself. Each includes those before it, and a run of the graph supplies the rest.
enum class Settled : std::uint8_t {
  values,        ///< The interpreter runs it.
  addresses,     ///< The machine runs it, with every instruction and every task after the one before.
  syncs,         ///< Only flags and barriers order a task's pipes.
  dependencies,  ///< Only `after` orders the calls of a body.
};

struct Pass {
  std::string name;
  Level level = Level::tensor;
  std::function<ir::Graph(ir::Graph, const Chip&)> run;
  Settled settles = Settled::values;  ///< For the graph that it leaves.
  bool changes_rounding = false;      ///< Any other pass keeps every bit.
};

/// From a captured graph to an Execute Graph.
std::vector<Pass> pipeline();

}  // namespace tileprobe::passes
