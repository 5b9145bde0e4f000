#pragma once

// What is known of scalars and of valid shapes before a run. It lets most nodes be written as plain PyTorch.

#include "ir/graph.h"

namespace tileprobe::torch_source {

class Extents {
 public:
  explicit Extents(const ir::Graph& graph);

  /// Whether its valid shape is always its shape.
  [[nodiscard]] bool is_whole(ir::Value tensor) const { return !is_partial_[tensor]; }
  [[nodiscard]] std::optional<std::int64_t> constant(const ir::Expr& expr) const;
  [[nodiscard]] bool is_natural(const ir::Expr& expr) const { return bounds(expr).least >= 0; }
  /// Whether the box of this shape lies inside the valid box of the tensor.
  [[nodiscard]] bool holds(ir::Value tensor, const ir::Exprs& offsets, const Shape& shape) const;
  /// Whether the attribute "valid" leaves out nothing of the node's result, or is absent.
  [[nodiscard]] bool keeps_all(const ir::Node& node) const;

 private:
  /// Doubles cannot overflow, and are trusted only where they are exact.
  struct Bounds {
    double least;
    double most;
  };

  [[nodiscard]] Bounds bounds(const ir::Expr& expr) const;
  [[nodiscard]] Bounds scalar_bounds(const ir::Node& node) const;
  [[nodiscard]] bool gives_whole(const ir::Node& node) const;

  const ir::Graph& graph_;
  std::vector<bool> is_partial_;
  std::vector<Bounds> scalars_;
};

}  // namespace tileprobe::torch_source
