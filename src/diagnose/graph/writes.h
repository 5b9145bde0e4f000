#pragma once

#include <optional>
#include <vector>

#include "diagnose/output_map.h"
#include "ir/graph.h"
#include "tensor/layout.h"

namespace tileprobe {

struct Iteration {
  const ir::Node* loop = nullptr;
  std::int64_t index = 0;
  bool is_first = false;
  bool is_last = false;
};

/// One execution of a node that writes an argument.
struct GraphWrite {
  const ir::Node* node = nullptr;
  Shape shape;  ///< Of the argument as the node sees it.
  Box box;
  std::vector<Iteration> iterations;  ///< Outermost first.

  /// How far an element lies outside the box on each axis: negative before it, positive after it, 0 inside.
  [[nodiscard]] Shape distances_to(std::int64_t element) const;
};

/// The writes into the argument that holds one byte of an output, in order.
struct GraphWrites {
  ir::Value parameter = 0;
  std::int64_t element = 0;  ///< The row-major index of that byte.
  std::vector<GraphWrite> all;
};

/// Runs the launch again to find them. Empty if it cannot.
std::optional<GraphWrites> writes_around(const Output& output, std::int64_t offset);

}  // namespace tileprobe
