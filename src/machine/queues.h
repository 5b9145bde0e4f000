#pragma once

#include <cstdint>
#include <optional>

#include "machine/buffers.h"

// After a misuse, each call goes on as the kernel would have with the likeliest repair, so that one mistake gives one
// finding.
namespace tileprobe {

QueueId make_queue(Core& core, Site site, PoolId pool, Event forward, std::int64_t depth, std::int64_t count,
                   std::int64_t bytes);

BufferId alloc_tensor(Core& core, Site site, QueueId queue);

/// `event` overrides the queue's own.
void enqueue(Core& core, Site site, QueueId queue, BufferId buffer, std::optional<Event> event);

/// The oldest buffer, or `wanted` in the in-place form.
BufferId dequeue(Core& core, Site site, QueueId queue, BufferId wanted);

void free_tensor(Core& core, Site site, QueueId queue, BufferId buffer);

/// Waits for the flags that FreeTensor left up.
void collect_events(Core& core, QueueId queue);

/// The end of a buffer's life in its queue: collects its flag, and reports it if it was left held or enqueued.
void retire(Core& core, BufferId buffer);

}  // namespace tileprobe
