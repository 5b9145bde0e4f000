#pragma once

// What the host prepares of a graph before the device starts: its functions, its bodies and their workspace.

#include <deque>

#include "ir/usage.h"
#include "runtime/precedence.h"
#include "runtime/routine.h"

namespace tileprobe::runtime {

struct Call {
  const ir::Node* node = nullptr;
  Routine* routine = nullptr;
  bool is_cube = false;
};

/// A body that has calls, or tensors in the workspace.
struct Body {
  std::vector<Call> calls;
  Precedence order;
  std::vector<const ir::Node*> workspace;  ///< The `declare`s that lie in its frame.
  std::int64_t frame_bytes = 0;
  std::vector<Hazard> hazards;  ///< What is wrong whatever the arguments.
};

/// What a `call`, or a `declare` in the workspace, is to its body.
struct Role {
  Body* body = nullptr;
  bool opens = false;  ///< It is the first of them.
  bool closes = false;
  std::optional<std::uint32_t> call;
};

struct Program {
  /// Refuses a graph that is not in the form that the options promise.
  Program(const ir::Graph& graph, const ir::Usage& usage, const Options& options);

  std::unordered_map<const ir::Node*, Routine> routines;
  std::deque<Body> bodies;
  std::unordered_map<const ir::Node*, Role> roles;
  bool reads_results = false;  ///< The control CPU takes an element that a task may have written.
};

}  // namespace tileprobe::runtime
