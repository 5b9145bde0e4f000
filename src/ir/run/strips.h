#pragma once

// Operations that work row by row on large tensors are run together, a strip of rows at a time and on several threads.
// What passes between them then stays in the cache, and is never held whole. The bits are the same.

#include <memory>

#include "ir/run/state.h"

namespace tileprobe::ir {

class Strips {
 public:
  explicit Strips(State& state);
  ~Strips();

  /// Runs as many of the first nodes as go together, and gives their number. If that is 0, nothing has been done.
  std::size_t run(std::span<const Node> nodes);

 private:
  struct Chain;
  struct Lane;
  class Pass;

  State& state_;
  std::unordered_map<const Node*, std::unique_ptr<Chain>> chains_;  // By the first node.
  std::vector<std::unique_ptr<Lane>> lanes_;
};

}  // namespace tileprobe::ir
