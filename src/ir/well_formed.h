#pragma once

// The structural verifier: all that the interpreter and the passes may assume of a graph.

#include <optional>
#include <string>

#include "ir/graph.h"

namespace tileprobe::ir {

inline constexpr std::size_t kMaxAttributes = 256;

struct Flaw {
  /// The node's place in the order of the text, from 0. Absent for a flaw of the graph's head.
  std::optional<std::size_t> node;
  /// "node 4 (`add`, kernel.py:12): its operand 1 is used before it is defined"
  std::string message;
};

/// The first flaw in the order of the text.
std::optional<Flaw> find_flaw(const Graph& graph);

/// Refuses a graph that has a flaw.
void require_well_formed(const Graph& graph);

/// Refuses a type that no value can have.
void require_sound(const Type& type);

}  // namespace tileprobe::ir
