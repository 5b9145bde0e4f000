#pragma once

#include "ir/graph.h"
#include "machine/chip.h"

namespace tileprobe::passes {

/// Orders the nodes of a function wherever their bytes conflict, on the chip or in GM: by a flag between two pipes, and
/// by a barrier within one.
///
///     %a = copy_in %x ...           %a = copy_in %x ...
///     %b = copy_in %y ...           %b = copy_in %y ...
///     %s = add %a, %b        =>     set_flag from=MTE2, to=V, id=0
///                                   wait_flag from=MTE2, to=V, id=0
///                                   %s = add %a, %b
///
/// A flag is set as early and awaited as late as can be, and is left out if others imply it. An id is used again only
/// once the setting pipe knows that its last wait is over. Syncs that the function had are replaced.
ir::Graph insert_sync(ir::Graph graph, const Chip& chip);

}  // namespace tileprobe::passes
