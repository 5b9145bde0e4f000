#pragma once

#include "machine/memory.h"
#include "runtime/routine.h"

namespace tileprobe::runtime {

/// Issues a function's commands on the pipes of a core, with the machine's checks on and no data. A tile takes all its
/// bytes whatever its valid shape, so what this finds holds for every call. It gives each command its place in the
/// core's order. Without `has_syncs`, each is taken to follow the one before.
std::vector<Hazard> rehearse(std::span<Command> commands, const ir::Graph& graph, const Chip& chip, bool has_syncs);

/// The words for two commands of one task that touch the same bytes in no defined order.
Hazard pipe_race(const Command& later, Access access, const Command& earlier, Access earlier_access,
                 std::string_view bytes);

}  // namespace tileprobe::runtime
