#pragma once

#include "bisect/bisect.h"
#include "runtime/runtime.h"

namespace tileprobe::driver {

/// Runs a graph as far as it has settled: on the machine, or empty for the interpreter. The run's observers are told of
/// each task as the interpreter tells them of a call.
bisect::Runner runner_for(passes::Settled settled, const Chip& chip, std::uint64_t seed,
                          std::vector<runtime::Observer*> observers = {});

}  // namespace tileprobe::driver
