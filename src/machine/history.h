#pragma once

// Who touched the bytes of a memory last: all that a search for races needs, in GM and in any memory of a core.

#include "machine/memory.h"

namespace tileprobe {

/// Calls `meet(run, earlier)` for each earlier access that this one must follow. Its stamp may be nobody's.
template <typename Meet>
void for_each_conflict(const Memory& memory, Range bytes, Access access, Meet&& meet) {
  memory.history.visit(bytes, [&](Range run, const History& history) {
    meet(run, history.write);
    for (const Stamp& earlier : history.shared) {
      if (earlier.access != access) meet(run, earlier);
    }
  });
}

/// `order` is that of the access's core. Returns whether any of the bytes is read, or written, for the first time.
bool remember_access(Memory& memory, Range bytes, const Stamp& current, const Ordering& order, bool is_poll = false);

}  // namespace tileprobe
