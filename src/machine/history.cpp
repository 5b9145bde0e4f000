#include "machine/history.h"

namespace tileprobe {
namespace {

/// The slot for a read or an atomic write: one that it supersedes, else one whose loss hides the least.
Stamp& slot_for(History& history, const Stamp& current, const Ordering& order) {
  const auto worth = [&](const Stamp& old) {
    const bool alike = old.access == current.access;
    if (old.epoch != 0 && alike && old.core == current.core && old.pipe == current.pipe) return 0;
    if (old.epoch == 0) return 1;
    if (alike && old.precedes(current.pipe, order)) return 2;
    return alike && old.core != current.core ? 3 : 4;
  };
  return *std::ranges::min_element(history.shared, {}, worth);
}

}  // namespace

bool remember_access(Memory& memory, Range bytes, const Stamp& current, const Ordering& order, bool is_poll) {
  bool is_new = false;
  memory.history.update(bytes, [&](Range, History& history) {
    bool& seen = current.access == Access::read ? history.was_read : history.was_written;
    is_new |= !seen;
    seen = true;
    if (current.access == Access::write) {
      history.write = current;
      history.shared = {};
    } else if (!is_poll) {
      slot_for(history, current, order) = current;
    }
  });
  return is_new;
}

}  // namespace tileprobe
