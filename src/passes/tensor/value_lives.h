#pragma once

#include <cstddef>
#include <vector>

#include "ir/graph.h"

namespace tileprobe::passes {

/// For each value, the one whose memory it is: what an `alias` names, and any other value itself.
std::vector<ir::Value> memory_owners(const ir::Graph& graph);

/// When the values of a graph are needed, and when they change. It stays true while nodes are only removed.
class ValueLives {
 public:
  explicit ValueLives(const ir::Graph& graph);

  [[nodiscard]] ir::Value owner(ir::Value value) const { return owners_[value]; }
  /// Whether it is used after its block has ended.
  [[nodiscard]] bool escapes(ir::Value value) const { return lives_[value].escapes; }
  /// Whether a node writes into it under any name, or sets it if it is a scalar.
  [[nodiscard]] bool changes(ir::Value value) const { return !lives_[owner(value)].writes.empty(); }
  /// Whether it has to be memory of its own: it changes, has an alias, or escapes.
  [[nodiscard]] bool needs_memory(ir::Value value) const;
  /// Whether every use of `copy` may read `source` instead, if the two are equal when `copy` is made.
  [[nodiscard]] bool may_share(ir::Value copy, ir::Value source) const;

 private:
  /// Places count nodes in the order of the text.
  struct Life {
    std::size_t first = 0, last = 0;
    std::size_t block = 0;
    bool escapes = false, is_aliased = false;
    std::vector<std::size_t> writes;
  };
  class Survey;

  std::vector<ir::Value> owners_;
  std::vector<Life> lives_;
};

}  // namespace tileprobe::passes
