#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "base/ranges.h"
#include "machine/flags.h"
#include "machine/operand.h"
#include "machine/spaces.h"
#include "trace/fault.h"
#include "trace/origin.h"

namespace tileprobe {

class Core;

using PoolId = std::uint32_t;
using QueueId = std::uint32_t;
inline constexpr PoolId kNoPool = 0;
inline constexpr QueueId kNoQueue = 0;

/// A stretch of a core's memory that the kernel has been given.
struct Buffer {
  enum class State : std::uint8_t {
    plain,     ///< A TBuf or an allocated static tensor: always usable.
    declared,  ///< A static tensor at an address of the kernel's choice. Nothing depends on its size being true.
    free,
    held,
    enqueued,
  };

  Range range;
  Space space = Space::ub;
  bool is_shared = false;  ///< In L1, yet filled by a vector core: TSCM.
  Site site = kNoSite;     ///< The call that made it.
  State state = State::plain;
  QueueId queue = kNoQueue;
  Site last_change = kNoSite;  ///< The queue call that put it in this state.
  std::optional<PendingEvent> pending;
  bool was_enqueued = false;  ///< Since it was handed out.

  /// The last write since the buffer was handed out, and the bytes that it filled.
  PrecedingWrite last_write;
  Range fresh;
  bool read_since = true;
  /// The last write of each other site, oldest first: a buffer may hold several tensors.
  std::vector<std::pair<PrecedingWrite, Range>> earlier_writes;

  /// Writes of one site that continue each other count as one.
  void note_write(PrecedingWrite how, Range written);
  void forget_writes();
  /// The latest that ended at an address, or null.
  [[nodiscard]] const PrecedingWrite* write_ending_at(std::int64_t address) const;
  [[nodiscard]] bool has_unread_load_within(Range bytes) const {
    return !read_since && last_write.region >= 0 && !fresh.empty() && bytes.contains(fresh);
  }

  [[nodiscard]] Subject subject() const { return {Subject::Kind::buffer, site}; }
};

/// A queue is only buffers plus flags. Its events follow from its position, never from what the kernel does.
struct Queue {
  Event forward;
  std::int64_t depth = 0;  ///< 0 for the in-place forms, which have no limit.
  std::vector<BufferId> buffers;
  std::deque<BufferId> enqueued;
  std::size_t next = 0;
  BufferId last_allocated = kNoBuffer;
  Site site = kNoSite;

  [[nodiscard]] Subject subject() const { return {Subject::Kind::buffer, site}; }
};

/// A TPipe or a TBufPool.
struct Pool {
  Range range;
  Space space = Space::ub;
  std::int64_t next = 0;
  bool is_root = false;
  bool is_open = true;
  std::vector<BufferId> buffers;
  std::map<Space, PoolId> parts;  ///< Of a TPipe: its pools in the other memories.
  Site site = kNoSite;
};

/// How one core's memories are divided. Index 0 of each table stands for "none".
struct UbLayout {
  std::vector<Buffer> buffers{2};
  std::vector<Queue> queues{1};
  std::vector<Pool> pools{1};
  std::map<std::pair<std::int64_t, std::int64_t>, BufferId> statics;
};

/// `new TPipe`: a pool over the whole UB.
PoolId open_root_pool(Core& core, Site site);

/// The part of a TPipe that lies in this memory. Any other pool is given back as it is.
PoolId pool_in(Core& core, PoolId pool, Space space);

/// A pool inside another; with `shared`, over the same bytes as that one.
PoolId open_pool(Core& core, Site site, PoolId parent, std::int64_t bytes, PoolId shared);

/// Collects the pending FreeTensor flags of its buffers, and empties the pool. The bytes keep their contents.
void reset_pool(Core& core, PoolId pool);
void close_pool(Core& core, PoolId pool);

/// `count` buffers one after another, each rounded up to a block.
std::vector<BufferId> allocate_buffers(Core& core, Site site, PoolId pool, std::int64_t count, std::int64_t bytes);

/// The buffer of a static tensor.
BufferId place_buffer(Core& core, Site site, Range range, Buffer::State state, Space space = Space::ub);

/// The bytes of a TBuf that Get or GetWithOffset asks for must lie inside it.
Local view_buffer(Core& core, Site site, BufferId buffer, std::int64_t offset, std::int64_t bytes);

/// What the root pools have left over.
Range unallocated(const Core& core);

}  // namespace tileprobe
