#include "device/snapshots.h"

#include <algorithm>

#include "base/parallel.h"
#include "machine/chip.h"

namespace tileprobe {

Snapshot snapshot_of(const std::byte* data, std::size_t bytes) {
  constexpr std::int64_t kChunkBytes = std::int64_t{1} << 18;
  Snapshot snapshot;
  // A mapping of its own gets huge pages, but adds to the cost of every later fork.
  if (bytes >= GuardedMemory::kHugePageBytes) {
    const auto memory = std::make_shared<GuardedMemory>(bytes, 0, GuardedMemory::Guards::narrow);
    snapshot = {memory, memory->data()};
  } else {
    snapshot = {new std::byte[bytes], std::default_delete<std::byte[]>()};
  }
  parallel_for(divide_up(static_cast<std::int64_t>(bytes), kChunkBytes), [&](std::int64_t chunk) {
    const std::size_t first = chunk * kChunkBytes;
    std::copy_n(data + first, std::min<std::size_t>(kChunkBytes, bytes - first), snapshot.get() + first);
  });
  return snapshot;
}

Snapshot SnapshotShelf::keep(const std::byte* data, std::size_t bytes) {
  constexpr std::size_t kBoardBytes = 4 * GuardedMemory::kHugePageBytes;
  constexpr std::int64_t kAlignment = 64;
  if (bytes >= GuardedMemory::kHugePageBytes) return snapshot_of(data, bytes);
  // The first few are not worth a huge page.
  if (!board_ && (used_ += bytes) < GuardedMemory::kHugePageBytes / 2) return snapshot_of(data, bytes);
  if (!board_ || used_ + bytes > kBoardBytes) {
    board_ = std::make_shared<GuardedMemory>(kBoardBytes, 0, GuardedMemory::Guards::narrow);
    used_ = 0;
  }
  const Snapshot snapshot(board_, board_->data() + used_);
  used_ += round_up(static_cast<std::int64_t>(bytes), kAlignment);
  std::copy_n(data, bytes, snapshot.get());
  return snapshot;
}

}  // namespace tileprobe
