#pragma once

#include "bundle/replay.h"

namespace tileprobe::bundle {

struct Cut {
  Bundle bundle;
  std::string sentence;  ///< What is left.
};

/// The graph up to the last op on the line of the report's leading finding, with that op's value as its only output,
/// `cut`: the values of all iterations, one after another along the first axis. Its golden is the same value in fp64.
/// Absent unless that leaves out some computation. It runs the launch, and records it.
std::optional<Cut> cut_after_fault(const Bundle& whole, const Report& report, const Workshop& workshop);

}  // namespace tileprobe::bundle
