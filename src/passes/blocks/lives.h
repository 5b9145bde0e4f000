#pragma once

// When each tile of a function needs its bytes.

#include <unordered_map>

#include "ir/graph.h"

namespace tileprobe::passes::blocks {

/// The hint with which a node names the operand whose place its result takes.
inline constexpr std::string_view kInPlace = "in_place";

inline constexpr std::size_t kSpaceCount = static_cast<std::size_t>(ir::Space::bias) + 1;

bool is_sync(const ir::Node& node);

/// Whether the node can write its result over that operand, if nothing reads the operand later.
bool can_overwrite(const ir::Node& node, std::size_t operand, const ir::Graph& graph);

struct Life {
  ir::Value tile = 0;
  ir::Space space = ir::Space::global;
  std::int64_t bytes = 0;
  std::size_t first = 0;             ///< The place of the node that makes it.
  std::vector<std::size_t> readers;  ///< Their places, in order and each once.
  std::optional<std::size_t> host;   ///< The life that ends where this one starts, and leaves it its address.
  bool crosses_pipes = false;        ///< Its last reader is on another pipe than its maker.

  [[nodiscard]] std::size_t last() const { return readers.empty() ? first : readers.back(); }
};

/// In the order in which they start. A task's scratch in GM counts as tiles, and its arguments do not.
struct Lives {
  Lives(const ir::Block& block, const ir::Graph& graph);

  [[nodiscard]] std::optional<std::size_t> find(ir::Value value) const;

  std::vector<Life> all;
  std::unordered_map<ir::Value, std::size_t> index;
};

}  // namespace tileprobe::passes::blocks
