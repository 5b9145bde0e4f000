// TPipe, TQue, TBuf and static tensors.
#include "ascendc/calls/call.h"
#include "machine/queues.h"
#include "tileprobe/cube/abi.h"

namespace tileprobe {
namespace {

using abi::Position;

/// Empty for GM.
std::optional<Space> memory_at(const Call& call, Position position) {
  switch (position) {
    case Position::GM:
    case Position::CO2:
      return std::nullopt;
    case Position::VECIN:
    case Position::VECOUT:
    case Position::VECCALC:
      return Space::ub;
    case Position::A1:
    case Position::B1:
    case Position::C1:
    case Position::TSCM:
      return Space::l1;
    case Position::A2:
      return Space::l0a;
    case Position::B2:
      return Space::l0b;
    case Position::CO1:
      return Space::l0c;
    case Position::C2:
      return Space::bias;
    case Position::C2PIPE2GM:
      return Space::fixpipe;
    default:
      call.core.unsupported(call.site, "a buffer at the position SPM or C2PIPE2LOCAL");
  }
}

Space space_at(const Call& call, Position position) {
  if (const std::optional<Space> space = memory_at(call, position)) return *space;
  call.core.unsupported(call.site, "a buffer at the position GM or CO2, which on this chip are no memory of a core");
}

/// A queue's buffers lie where its data goes, unless that is GM.
Space space_between(const Call& call, Position from, Position to) {
  return space_at(call, memory_at(call, to) ? to : from);
}

/// The event from EnQue to DeQue. A TQue of the cube core has the same position twice.
Event event_between(const Call& call, Position from, Position to) {
  const std::optional<Space> source = memory_at(call, from);
  switch (space_between(call, from, to)) {
    case Space::l1:
      return {source == Space::ub ? Pipe::mte3 : Pipe::mte2, Pipe::mte1};
    case Space::l0a:
    case Space::l0b:
    case Space::bias:
      return {source ? Pipe::mte1 : Pipe::mte2, Pipe::m};
    case Space::l0c:
      return {Pipe::m, Pipe::fix};
    case Space::fixpipe:
      return {Pipe::mte1, Pipe::fix};
    case Space::ub:
      break;
  }
  if (!source) return {Pipe::mte2, Pipe::v};
  if (!memory_at(call, to)) return {Pipe::v, Pipe::mte3};
  if (from != to && (from == Position::VECCALC || to == Position::VECCALC)) return {Pipe::v, Pipe::v};
  return {Pipe::mte2, Pipe::mte3};
}

template <typename Table>
std::uint32_t known(const Table& table, std::uint32_t id) {
  return id < table.size() ? id : 0;
}

std::int64_t hand_out(const Core& core, BufferId buffer, abi::Local& tensor) {
  const Range range = core.layout.buffers[buffer].range;
  tensor.address = range.begin;
  tensor.buffer = buffer;
  return range.size();
}

}  // namespace

std::uint64_t abi::tileprobe_pool(const char* name, PoolCall what, std::uint32_t pool, void* pipe) {
  // Host code may hold a TPipe that it never uses, as a member of a global.
  if (!in_kernel()) return 0;
  const Call call(name);
  Core& core = call.core;
  pool = known(core.layout.pools, pool);
  switch (what) {
    case PoolCall::open:
      core.user_data = pipe;
      return open_root_pool(core, call.site);
    case PoolCall::current:
      return reinterpret_cast<std::uintptr_t>(core.user_data);
    case PoolCall::start:
      return core.layout.pools[pool].range.begin;
    case PoolCall::reset:
      reset_pool(core, pool);
      break;
    case PoolCall::close:
    case PoolCall::close_without_barrier:
      close_pool(core, pool);
      if (what == PoolCall::close) core.order.drain();
      break;
  }
  return 0;
}

std::uint32_t abi::tileprobe_open_pool(std::uint32_t parent, Position position, std::int64_t bytes,
                                       std::uint32_t shared) {
  const Call call("InitBufPool");
  const auto& pools = call.core.layout.pools;
  parent = pool_in(call.core, known(pools, parent), space_at(call, position));
  return open_pool(call.core, call.site, parent, bytes, known(pools, shared));
}

std::uint32_t abi::tileprobe_make_queue(std::uint32_t pool, Position from, Position to, std::int64_t depth,
                                        std::int64_t count, std::int64_t bytes) {
  const Call call("InitBuffer");
  UbLayout& layout = call.core.layout;
  pool = pool_in(call.core, known(layout.pools, pool), space_between(call, from, to));
  const QueueId queue = make_queue(call.core, call.site, pool, event_between(call, from, to), depth, count, bytes);
  for (const BufferId buffer : layout.queues[queue].buffers) layout.buffers[buffer].is_shared = to == Position::TSCM;
  return queue;
}

std::uint32_t abi::tileprobe_make_buffer(std::uint32_t pool, Position position, std::int64_t bytes) {
  const Call call("InitBuffer");
  pool = pool_in(call.core, known(call.core.layout.pools, pool), space_at(call, position));
  const auto buffers = allocate_buffers(call.core, call.site, pool, 1, bytes);
  if (buffers.empty()) return kVoidBuffer;
  call.core.layout.buffers[buffers.front()].is_shared = position == Position::TSCM;
  return buffers.front();
}

std::int64_t abi::tileprobe_view_buffer(const char* name, std::uint32_t buffer, std::int64_t offset, std::int64_t bytes,
                                        Local& tensor) {
  const Call call(name);
  const auto view = view_buffer(call.core, call.site, known(call.core.layout.buffers, buffer), offset,
                                std::max<std::int64_t>(bytes, 0));
  const std::int64_t whole = hand_out(call.core, view.buffer, tensor);
  tensor.address = view.address;
  return bytes < 0 ? whole : bytes;
}

void abi::tileprobe_place(const char* name, Position position, std::int64_t bytes, bool allocated, Local& tensor) {
  const Call call(name);
  const Space space = space_at(call, position);
  tensor.address += facts(space).base;
  tensor.buffer = place_buffer(call.core, call.site, {tensor.address, tensor.address + bytes},
                               allocated ? Buffer::State::plain : Buffer::State::declared, space);
  call.core.layout.buffers[tensor.buffer].is_shared = position == Position::TSCM;
}

void abi::tileprobe_locate_in(Position position, const void* pointer, Local& place) {
  const Call call("an intrinsic");
  Core& core = call.core;
  const Space space = space_at(call, position);
  place.address = core.ub_storage.claims(pointer) ? static_cast<const std::byte*>(pointer) - core.ub.data
                                                  : facts(space).base + address_of(pointer);
  place.buffer = place_buffer(core, call.site, facts(space).range(), Buffer::State::declared, space);
}

std::int64_t abi::tileprobe_rest_of_ub(Local& tensor) {
  const Call call("PopStackBuffer");
  return hand_out(call.core, place_buffer(call.core, call.site, unallocated(call.core), Buffer::State::plain), tensor);
}

std::int64_t abi::tileprobe_queue(const char* name, QueueCall what, std::uint32_t id, Local& tensor, Position from,
                                  Position to) {
  const Call call(name);
  Core& core = call.core;
  id = known(core.layout.queues, id);
  const BufferId buffer = known(core.layout.buffers, tensor.buffer);
  const Queue& queue = core.layout.queues[id];
  switch (what) {
    case QueueCall::alloc:
      return hand_out(core, alloc_tensor(core, call.site, id), tensor);
    case QueueCall::dequeue:
      return hand_out(core, dequeue(core, call.site, id, buffer), tensor);
    case QueueCall::enqueue:
      enqueue(core, call.site, id, buffer,
              from == Position::MAX ? std::nullopt : std::optional(event_between(call, from, to)));
      break;
    case QueueCall::free:
      free_tensor(core, call.site, id, buffer);
      break;
    case QueueCall::free_events:
      collect_events(core, id);
      break;
    case QueueCall::count:
      return std::ssize(queue.enqueued);
    case QueueCall::vacant:
      return std::ssize(queue.enqueued) < queue.depth ? 1 : 0;
    case QueueCall::idle:
      return std::ranges::count_if(
          queue.buffers, [&](BufferId each) { return core.layout.buffers[each].state == Buffer::State::free; });
  }
  return 1;
}

}  // namespace tileprobe
