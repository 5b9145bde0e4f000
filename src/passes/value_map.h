#pragma once

// Tables of the values of one body. Their entries lie side by side and go all at once: scattered over a heap from which
// a pass has just freed its nodes, each would cost a large graph a cache miss.

#include <memory_resource>
#include <unordered_map>
#include <unordered_set>

#include "ir/expr.h"

namespace tileprobe::passes {

struct Arena {
  std::pmr::monotonic_buffer_resource memory;
};

template <typename Table>
class InArena : Arena, public Table {
 public:
  InArena() : Table(&memory) {}
};

template <typename T>
using ValueMap = InArena<std::pmr::unordered_map<ir::Value, T>>;
using ValueSet = InArena<std::pmr::unordered_set<ir::Value>>;

}  // namespace tileprobe::passes
