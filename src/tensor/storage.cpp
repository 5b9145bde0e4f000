#include "tensor/storage.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.h"

namespace tileprobe {
namespace {

constexpr std::size_t kVectorBytes = 64;
constexpr std::size_t kSmallBytes = 4096;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// The last blocks of a tile's size that this thread freed. The C library would hand some back to the system, which
/// must then clear them again, and these are still in the cache.
class RecentBlocks {
 public:
  static bool suits(std::size_t bytes) { return bytes <= kHugePage / 2; }

  void* take(std::size_t bytes) {
    auto* const found = std::ranges::find(blocks_, bytes, &Block::bytes);
    if (found == blocks_.end()) return nullptr;
    void* const data = found->data;
    *std::shift_left(found, blocks_.end(), 1) = {};
    return data;
  }

  void keep(void* data, std::size_t bytes) {
    std::free(blocks_.back().data);
    std::shift_right(blocks_.begin(), blocks_.end(), 1);
    blocks_.front() = {data, bytes};
  }

 private:
  struct Block {
    void* data = nullptr;
    std::size_t bytes = 0;
  };
  std::array<Block, 12> blocks_{};
};

// It has no destructor, since a tensor may be dropped while its thread ends.
thread_local constinit RecentBlocks recent_blocks;

void* fresh_block(std::size_t bytes) {
  static const std::size_t physical_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const std::size_t alignment = bytes >= 2 * kHugePage ? kHugePage : kVectorBytes;
  void* data = nullptr;
  if (bytes >= physical_bytes || posix_memalign(&data, alignment, bytes) != 0)
    refuse("a tensor of {} bytes does not fit this machine's memory", bytes);
  if (alignment == kHugePage) madvise(data, bytes, MADV_HUGEPAGE);
  return data;
}

/// One plain allocation for the bytes and their owner. The C library is slow to align, and keeps no such blocks at
/// hand.
std::shared_ptr<const void> small_block(std::size_t bytes) {
  const std::size_t alignment = bytes < kVectorBytes ? alignof(std::max_align_t) : kVectorBytes;
  std::size_t room = bytes + alignment;
  auto block = std::make_shared_for_overwrite<std::byte[]>(room);
  void* data = block.get();
  std::align(alignment, bytes, data, room);
  return {std::move(block), data};
}

}  // namespace

std::shared_ptr<const void> allocate_storage(std::size_t bytes) {
  if (bytes < kSmallBytes) return small_block(bytes);
  if (!RecentBlocks::suits(bytes)) return {fresh_block(bytes), std::free};
  void* const data = recent_blocks.take(bytes);
  return {data != nullptr ? data : fresh_block(bytes), [bytes](void* block) { recent_blocks.keep(block, bytes); }};
}

}  // namespace tileprobe
