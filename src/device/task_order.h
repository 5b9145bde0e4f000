#pragma once

#include <map>
#include <vector>

#include "ir/graph.h"

namespace tileprobe {

/// One dispatch of a `task`, as the runtime of the `pl` dialect sees it.
struct Dispatch {
  struct Iteration {
    const ir::Node* loop;
    std::int64_t run;  ///< Tells apart the runs of one loop.
    std::int64_t index;
  };

  const ir::Node* node = nullptr;
  std::vector<std::int64_t> after;       ///< The dispatches that it names, by their place.
  std::vector<Iteration> iterations;     ///< Of the `pl.parallel` loops around it, outermost first.
  std::map<std::int64_t, bool> buffers;  ///< Those that the runtime tracks for it, and whether it writes each.
};

/// The iteration of `later` in a loop in another iteration of which `earlier` lies, or null.
const Dispatch::Iteration* parallel_iteration(const Dispatch& earlier, const Dispatch& later);

/// Whether a chain of named dependencies and of tracked buffers leads from one dispatch to a later one.
bool is_ordered(const std::vector<Dispatch>& dispatches, std::int64_t earlier, std::int64_t later);

}  // namespace tileprobe
