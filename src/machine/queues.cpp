#include "machine/queues.h"

#include <fmt/core.h>

#include "machine/core.h"

namespace tileprobe {
namespace {

using State = Buffer::State;

void collect_event(Core& core, Buffer& buffer) {
  if (buffer.pending) core.flags.wait_for_queue(*buffer.pending);
  buffer.pending.reset();
}

void change(Buffer& buffer, State state, Site site) {
  buffer.state = state;
  buffer.last_change = site;
}

void take_out(Core& core, Queue& queue, BufferId id, Site site) {
  std::erase(queue.enqueued, id);
  collect_event(core, core.layout.buffers[id]);
  change(core.layout.buffers[id], State::held, site);
}

Queue* find_queue(Core& core, Site site, QueueId id) {
  if (id != kNoQueue) return &core.layout.queues[id];
  core.raise(check::kQueueState, site, {Subject::Kind::buffer, kNoSite}, [&] {
    return Wording{.message = fmt::format("{} uses a queue that has no buffers", core.call(site)),
                   .label = "comes before any InitBuffer of this queue",
                   .fix = "call InitBuffer for the queue first"};
  });
  return nullptr;
}

/// The queue that the buffer really belongs to, if any.
Queue* owning_queue(Core& core, Site site, QueueId id, BufferId buffer_id) {
  const Queue* named = find_queue(core, site, id);
  if (named == nullptr || buffer_id == kVoidBuffer) return nullptr;
  const Buffer& buffer = core.layout.buffers[buffer_id];
  if (buffer.queue != id) {
    const std::int32_t fault = core.raise(check::kQueueState, site, named->subject(), [&] {
      return Wording{
          .message = fmt::format("{} is given a tensor that does not come from this queue", core.call(site)),
          .label = buffer_id == kNoBuffer ? "gets a tensor that was never allocated" : "gets another buffer's tensor",
          .fix = "call it on the queue whose AllocTensor gave the tensor",
          .related = {{buffer.site, "makes the tensor's buffer"}, {named->site, "makes this queue's buffers"}}};
    });
    // The other queue is left short by the same mistake.
    if (buffer.queue != kNoQueue) core.machine.trace.faults.implicate(fault, buffer.subject());
  }
  return buffer.queue == kNoQueue ? nullptr : &core.layout.queues[buffer.queue];
}

void report_exhausted(Core& core, Site site, const Queue& queue, const Buffer& oldest) {
  core.raise(check::kDeadlock, site, queue.subject(), [&] {
    const bool in_queue = oldest.state == State::enqueued;
    return Wording{
        .message = fmt::format("AllocTensor never returns: its queue has {} {}, and none is free", queue.buffers.size(),
                               queue.buffers.size() == 1 ? "buffer" : "buffers"),
        .label = "waits for a buffer that nothing frees",
        .fix =
            in_queue
                ? "DeQue the tensor, and call FreeTensor after its last use"
                : "call FreeTensor after the tensor's last use; to hold this many at once, InitBuffer must make more",
        .related = {{oldest.last_change,
                     in_queue ? "enqueues a tensor that is not dequeued" : "takes a tensor that is not freed"}}};
  });
}

void report_wrong_state(Core& core, Site site, const Buffer& buffer, std::string_view fix) {
  core.raise(check::kQueueState, site, buffer.subject(), [&] {
    const bool is_free = buffer.state == State::free;
    return Wording{.message = fmt::format("{} is given a tensor that is {}", core.call(site),
                                          is_free ? "already freed" : "still in its queue"),
                   .label = is_free ? "comes after FreeTensor" : "comes after an EnQue with no DeQue",
                   .fix = std::string(fix),
                   .related = {{buffer.last_change, is_free ? "frees it" : "enqueues it"}}};
  });
}

}  // namespace

QueueId make_queue(Core& core, Site site, PoolId pool, Event forward, std::int64_t depth, std::int64_t count,
                   std::int64_t bytes) {
  std::vector<BufferId> buffers = allocate_buffers(core, site, pool, count, bytes);
  if (buffers.empty()) return kNoQueue;
  const auto id = static_cast<QueueId>(core.layout.queues.size());
  for (const BufferId buffer : buffers) {
    core.layout.buffers[buffer].queue = id;
    core.layout.buffers[buffer].state = State::free;
  }
  core.layout.queues.push_back({.forward = forward, .depth = depth, .buffers = std::move(buffers), .site = site});
  return id;
}

BufferId alloc_tensor(Core& core, Site site, QueueId queue_id) {
  Queue* queue = find_queue(core, site, queue_id);
  if (queue == nullptr) return kVoidBuffer;
  const auto take_next = [&] { return queue->buffers[queue->next++ % queue->buffers.size()]; };
  BufferId id = take_next();
  for (std::size_t tried = 0; tried < queue->buffers.size() && core.layout.buffers[id].state != State::free; ++tried) {
    id = take_next();
  }
  Buffer& buffer = core.layout.buffers[id];
  if (buffer.state != State::free) {
    report_exhausted(core, site, *queue, buffer);
    core.order.order(queue->forward.to, queue->forward.from);
  }
  // What the buffer holds from its last round is not this round's data.
  if (buffer.last_change != kNoSite) core.mark_leftovers(site, buffer.range);
  take_out(core, *queue, id, site);
  buffer.was_enqueued = false;
  buffer.forget_writes();
  return queue->last_allocated = id;
}

void enqueue(Core& core, Site site, QueueId queue_id, BufferId id, std::optional<Event> event) {
  Queue* queue = owning_queue(core, site, queue_id, id);
  if (queue == nullptr) return;
  Buffer& buffer = core.layout.buffers[id];
  if (buffer.state != State::held) {
    report_wrong_state(core, site, buffer, "EnQue a tensor once, between its AllocTensor and its FreeTensor");
    take_out(core, *queue, id, site);
  }
  if (queue->depth > 0 && std::ssize(queue->enqueued) >= queue->depth) {
    core.raise(check::kQueueState, site, queue->subject(), [&] {
      return Wording{.message = fmt::format("EnQue finds its queue full: the depth is {}", queue->depth),
                     .label = "adds one tensor too many",
                     .fix = "DeQue the earlier tensor first, or raise the depth in the queue's template arguments",
                     .related = {{core.layout.buffers[queue->enqueued.front()].last_change,
                                  "enqueues the tensor that is still there"}}};
    });
  }
  buffer.pending = core.flags.set_for_queue(site, event.value_or(queue->forward));
  change(buffer, State::enqueued, site);
  buffer.was_enqueued = true;
  queue->enqueued.push_back(id);
}

BufferId dequeue(Core& core, Site site, QueueId queue_id, BufferId wanted) {
  Queue* queue = find_queue(core, site, queue_id);
  if (queue == nullptr) return kVoidBuffer;
  if (queue->enqueued.empty()) {
    const BufferId last = queue->last_allocated;
    core.raise(check::kQueueState, site, queue->subject(), [&] {
      return Wording{
          .message = "DeQue finds its queue empty",
          .label = "has no EnQue of its own before it",
          .fix = "pair each DeQue with one EnQue on this queue, on every path through the loop",
          .related = {{core.layout.buffers[last].last_write.site, "fills the last tensor that the queue handed out"}}};
    });
    core.order.order(queue->forward.from, queue->forward.to);
    return last != kNoBuffer && core.layout.buffers[last].state == State::held ? last : kVoidBuffer;
  }
  const BufferId id = std::ranges::count(queue->enqueued, wanted) > 0 ? wanted : queue->enqueued.front();
  take_out(core, *queue, id, site);
  return id;
}

void free_tensor(Core& core, Site site, QueueId queue_id, BufferId id) {
  Queue* queue = owning_queue(core, site, queue_id, id);
  if (queue == nullptr) return;
  Buffer& buffer = core.layout.buffers[id];
  if (buffer.state != State::held) {
    report_wrong_state(
        core, site, buffer,
        buffer.state == State::free ? "free each tensor once" : "DeQue the tensor before using and freeing it");
    take_out(core, *queue, id, site);
  }
  buffer.pending = core.flags.set_for_queue(site, queue->forward.reversed());
  change(buffer, State::free, site);
}

void collect_events(Core& core, QueueId queue) {
  for (const BufferId id : core.layout.queues[queue].buffers) {
    if (core.layout.buffers[id].state == State::free) collect_event(core, core.layout.buffers[id]);
  }
}

void retire(Core& core, BufferId id) {
  Buffer& buffer = core.layout.buffers[id];
  if (buffer.state == State::enqueued) {
    core.raise(check::kQueueState, buffer.last_change, buffer.subject(), [] {
      return Wording{.message = "a tensor is enqueued and never dequeued",
                     .label = "raises a flag that nothing waits for; the next kernel would find it raised",
                     .fix = "pair this EnQue with a DeQue"};
    });
  } else if (buffer.state == State::held) {
    core.raise(check::kLeak, buffer.last_change, buffer.subject(), [] {
      return Wording{.message = "a tensor is never freed",
                     .label = "takes a tensor that no FreeTensor gives back",
                     .fix = "call FreeTensor after its last use, or the queue runs dry once the loop is longer"};
    });
  }
  collect_event(core, buffer);
}

}  // namespace tileprobe
