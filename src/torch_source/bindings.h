#pragma once

// Where each value is a variable. The IR's values outlive their blocks, and Python's belong to a function: a task and a
// strand are functions, and a block that may not run binds nothing.

#include <map>

#include "ir/graph.h"

namespace tileprobe::torch_source {

using Values = std::vector<ir::Value>;

class Bindings {
 public:
  explicit Bindings(const ir::Graph& graph);

  /// Those that must be bound at the start of a task, or with null at that of the graph.
  [[nodiscard]] Values declared_in(const ir::Node* task) const;
  /// What a task needs from outside, in the order of its first use.
  [[nodiscard]] Values taken_by(const ir::Node& node) const;
  /// What a task or a strand assigns, and others may see.
  [[nodiscard]] Values given_by(const ir::Node& node) const;

 private:
  /// Places in the order of the text. A parameter is defined at 0.
  struct Span {
    std::size_t first = 0;
    std::size_t last = 0;
  };
  struct Life {
    Span span;
    std::size_t block = 0;
    std::size_t bound = 0;  ///< The place of its definition, or of the task that declares it.
  };
  struct Enclosure {
    const ir::Node* node = nullptr;
    std::size_t parent = 0;
    std::size_t last = 0;
    bool may_not_bind = false;
  };

  void survey(const ir::Block& block, std::size_t enclosure);
  void bind(ir::Value value);

  std::size_t place_ = 0;
  std::vector<Life> lives_;
  std::vector<Enclosure> blocks_{1};
  std::map<const ir::Node*, Span> spans_;  // Of nodes with blocks, and of those in a `together`.
  std::map<const ir::Node*, Values> declared_;
};

}  // namespace tileprobe::torch_source
