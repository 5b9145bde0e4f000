#pragma once

#include "device/launch.h"

namespace tileprobe {

Snapshot snapshot_of(const std::byte* data, std::size_t bytes);

/// For snapshots that are dropped in about the order of their making. Small ones share huge pages, since every later
/// launch forks, and a fork pays for each page.
class SnapshotShelf {
 public:
  Snapshot keep(const std::byte* data, std::size_t bytes);

 private:
  std::shared_ptr<GuardedMemory> board_;
  std::size_t used_ = 0;
};

}  // namespace tileprobe
