#pragma once

// What a task touches of GM. The passes order calls by it, and the runtime orders bodies and iterations.

#include <span>
#include <vector>

#include "ir/graph.h"
#include "tensor/layout.h"

namespace tileprobe::passes {

enum class Use : std::uint8_t { read, write, add };

/// Whether their order matters, where they overlap. Atomic additions need none among themselves.
constexpr bool conflict(Use a, Use b) { return a != b || a == Use::write; }

/// A box that holds all that one node touches of one tensor. It is the whole tile, whatever its valid shape.
struct Reach {
  std::size_t node = 0;     ///< Its place in the function's block.
  std::size_t operand = 0;  ///< Of the call.
  Use use = Use::read;
  bool is_whole = false;  ///< It may touch any element, and has no box.
  ir::Exprs offsets;      ///< In terms of the function's scalar arguments.
  Shape extents;

  /// The box within a tensor of this shape, which may be empty. `scalars` is indexed by Value.
  [[nodiscard]] Box within(const Shape& shape, std::span<const std::int64_t> scalars) const;
};

/// In the order of the text. A task's private scratch is left out.
std::vector<Reach> footprint(const ir::Node& function, const ir::Graph& graph);

}  // namespace tileprobe::passes
