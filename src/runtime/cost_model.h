#pragma once

// An estimate of time, in round numbers of our own. It orders the schedule, and has not been held against any NPU.

#include "runtime/routine.h"

namespace tileprobe::runtime {

/// What a scheduler takes to hand out a task, and the control CPU to stitch one in.
inline constexpr std::int64_t kDispatchCycles = 100;
inline constexpr std::int64_t kStitchCycles = 20;

/// From a task's start until its core has drained. Pipes work side by side where `has_syncs`, as far as the flags let
/// them. A tile costs the same whatever its valid shape.
std::int64_t estimate_cycles(std::span<const Command> commands, const ir::Graph& graph, bool has_syncs);

}  // namespace tileprobe::runtime
