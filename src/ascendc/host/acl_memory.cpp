// ACL's allocations, copies and fills, with their checks.
#include <algorithm>
#include <array>
#include <cstring>

#include <fmt/core.h>

#include "acl/acl.h"
#include "ascendc/host/extension.h"
#include "ascendc/host/host.h"
#include "base/address.h"
#include "flow/recording.h"

namespace tileprobe {
namespace {

// In the order of aclrtMemcpyKind, whose low bit says "to the device" and whose next says "from it".
constexpr std::array kDirections = {"ACL_MEMCPY_HOST_TO_HOST", "ACL_MEMCPY_HOST_TO_DEVICE", "ACL_MEMCPY_DEVICE_TO_HOST",
                                    "ACL_MEMCPY_DEVICE_TO_DEVICE"};

std::optional<Block> block_at(const void* address) {
  const Allocation* allocation = host().allocations.near(address);
  if (allocation != nullptr)
    return Block{allocation->memory->data(), allocation->memory->size(), allocation->allocated_at};
  const std::optional<LentTensor> tensor = lent_tensor(address, true);
  return tensor ? Block{tensor->memory.data, tensor->memory.bytes} : host().heap.block_at(address);
}

// How many of these bytes may be touched. Reports the rest. `verb` is "reads" or "writes".
std::size_t usable_bytes(const HostCall& call, const char* verb, const void* address, std::size_t bytes) {
  const Allocation* allocation = host().allocations.near(address);
  if (allocation != nullptr && allocation->freed_at) {
    report_use_after_free(call, *allocation, fmt::format("{} {}", call.name, verb));
    return 0;
  }
  const std::optional<Block> block = block_at(address);
  if (!block) {
    if (is_readable(address)) return bytes;
    call.report({.cause = Cause::out_of_bounds,
                 .message = fmt::format("{} {} through a pointer that is null or was never set", call.name, verb),
                 .label = fmt::format("{} {} bytes", verb, bytes),
                 .fix = "allocate the memory first"});
    return 0;
  }
  const std::ptrdiff_t offset = static_cast<const std::byte*>(address) - block->data;
  const std::size_t room = offset < 0 ? 0 : block->bytes - std::min<std::size_t>(offset, block->bytes);
  if (bytes <= room) return bytes;
  constexpr std::size_t kTilingBookkeeping = 128;
  if (block->holds_tiling && bytes - room <= kTilingBookkeeping) return room;
  call.report({.cause = Cause::out_of_bounds,
               .message = fmt::format("{} {} {} bytes outside {}", call.name, verb, bytes - room,
                                      allocation != nullptr        ? allocation->describe()
                                      : lent_tensor(address, true) ? "a tensor"
                                                                   : "a block of the host's heap"),
               .label = fmt::format("{} {} bytes at offset {}", verb, bytes, offset),
               .fix = "make the byte count and the size of the allocation agree"},
              block->allocated_at, fmt::format("allocates {} bytes", block->bytes));
  return room;
}

bool fits_declared_room(const HostCall& call, std::size_t room, std::size_t bytes) {
  if (bytes <= room) return true;
  call.report({.cause = Cause::out_of_bounds,
               .message = fmt::format("{} is to write {} bytes where it is told that {} fit", call.name, bytes, room),
               .label = "fails, and writes nothing",
               .fix = "make the second argument the size of the destination, and the count no larger"});
  return false;
}

void check_direction(const HostCall& call, const void* to, const void* from, aclrtMemcpyKind kind) {
  if (static_cast<std::size_t>(kind) >= kDirections.size()) return;
  const auto on_device = [](const void* address, bool said) {
    const Allocation* allocation = host().allocations.near(address);
    if (const auto tensor = allocation == nullptr ? lent_tensor(address, true) : std::nullopt) return tensor->on_device;
    // Of a wild pointer nothing is known, and it is reported as such.
    if (allocation == nullptr) return said && !is_readable(address);
    return allocation->place == Place::both ? said : allocation->place == Place::device;
  };
  const int actual = (on_device(to, (kind & 1) != 0) ? 1 : 0) + (on_device(from, (kind & 2) != 0) ? 2 : 0);
  if (actual == kind) return;
  call.report({.cause = Cause::api_misuse,
               .message = fmt::format("{} says {}, but its pointers make it {}", call.name, kDirections[kind],
                                      kDirections[actual]),
               .label = "names the wrong direction",
               .fix = "correct the direction, or the pointers: the destination comes first"});
}

aclError copy(const HostCall& call, void* to, std::size_t room, const void* from, std::size_t bytes,
              aclrtMemcpyKind kind) {
  if (bytes == 0) return ACL_SUCCESS;
  check_direction(call, to, from, kind);
  if (!fits_declared_room(call, room, bytes)) return call.fail(ACL_ERROR_INVALID_PARAM, "count exceeds destMax");
  const std::size_t writable = usable_bytes(call, "writes", to, bytes);
  const std::size_t usable = std::min(writable, usable_bytes(call, "reads", from, bytes));
  if (usable == 0) return call.fail(ACL_ERROR_INVALID_PARAM, "a pointer is not valid");
  std::memmove(to, from, usable);
  if (flow::Recording* recording = flow::recording()) {
    flow::IdMap moved;
    moved.copy(0, recording->host, {address_of(from), address_of(from) + static_cast<std::int64_t>(usable)});
    recording->host.copy(address_of(to), moved, {0, static_cast<std::int64_t>(usable)});
  }
  return ACL_SUCCESS;
}

aclError copy_rows(const HostCall& call, void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                   std::size_t width, std::size_t height, aclrtMemcpyKind kind) {
  aclError error = ACL_SUCCESS;
  for (std::size_t row = 0; row < height && error == ACL_SUCCESS; ++row) {
    error = copy(call, static_cast<char*>(to) + row * to_pitch, to_pitch,
                 static_cast<const char*>(from) + row * from_pitch, width, kind);
  }
  return error;
}

aclError fill(const HostCall& call, void* to, std::size_t room, std::int32_t value, std::size_t bytes) {
  if (bytes == 0) return ACL_SUCCESS;
  if (!fits_declared_room(call, room, bytes)) return call.fail(ACL_ERROR_INVALID_PARAM, "count exceeds maxCount");
  const std::size_t usable = usable_bytes(call, "writes", to, bytes);
  if (usable == 0) return call.fail(ACL_ERROR_INVALID_PARAM, "the pointer is not valid");
  std::memset(to, value, usable);
  return ACL_SUCCESS;
}

void note_if_unawaited(const HostCall& call, const void* from) {
  const Allocation* source = host().allocations.near(from);
  if (!host().unawaited_launch || source == nullptr || source->place != Place::device || source->name.empty()) return;
  call.note(
      {.cause = Cause::missing_sync,
       .message = fmt::format("{} reads {} with no synchronisation after the launch", call.name, source->describe()),
       .label = "may run before the kernel has ended",
       .fix = "call aclrtSynchronizeStream first"},
      *host().unawaited_launch, "launches the kernel");
}

aclError allocate_at(const HostCall& call, Place place, void** memory, std::size_t bytes) {
  if (memory == nullptr || bytes == 0) return call.fail(ACL_ERROR_INVALID_PARAM, "the size is 0, or the pointer null");
  *memory = host().allocations.allocate(call, place, bytes);
  return *memory != nullptr ? ACL_SUCCESS : call.fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "out of memory");
}

aclError release(const HostCall& call, Place place, const void* memory) {
  if (memory != nullptr && host().allocations.free(call, place, memory)) return ACL_SUCCESS;
  return call.fail(ACL_ERROR_INVALID_PARAM, "the pointer is not that of a live allocation");
}

}  // namespace

TILEPROBE_API void tileprobe_saves_tiling(const void* buffer) { host().heap.note_tiling(buffer); }
}  // namespace tileprobe

using tileprobe::HostCall;
using tileprobe::Place;

#define THIS_CALL HostCall(__func__, __builtin_frame_address(0))

aclError aclrtMalloc(void** memory, size_t bytes, aclrtMemMallocPolicy /*policy*/) {
  return tileprobe::allocate_at(THIS_CALL, Place::device, memory, bytes);
}

aclError aclrtMallocHost(void** memory, size_t bytes) {
  return tileprobe::allocate_at(THIS_CALL, Place::host, memory, bytes);
}

aclError aclrtFree(void* memory) { return tileprobe::release(THIS_CALL, Place::device, memory); }
aclError aclrtFreeHost(void* memory) { return tileprobe::release(THIS_CALL, Place::host, memory); }

aclError aclrtMemcpy(void* to, size_t room, const void* from, size_t bytes, aclrtMemcpyKind kind) {
  const HostCall call = THIS_CALL;
  tileprobe::note_if_unawaited(call, from);
  return tileprobe::copy(call, to, room, from, bytes, kind);
}

aclError aclrtMemcpyAsync(void* to, size_t room, const void* from, size_t bytes, aclrtMemcpyKind kind,
                          aclrtStream /*stream*/) {
  return THIS_CALL.queue([=](const HostCall& call) { return tileprobe::copy(call, to, room, from, bytes, kind); });
}

aclError aclrtMemcpy2d(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       aclrtMemcpyKind kind) {
  return tileprobe::copy_rows(THIS_CALL, to, to_pitch, from, from_pitch, width, height, kind);
}

aclError aclrtMemcpy2dAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                            aclrtMemcpyKind kind, aclrtStream /*stream*/) {
  return THIS_CALL.queue([=](const HostCall& call) {
    return tileprobe::copy_rows(call, to, to_pitch, from, from_pitch, width, height, kind);
  });
}

aclError aclrtMemset(void* to, size_t room, int32_t value, size_t bytes) {
  return tileprobe::fill(THIS_CALL, to, room, value, bytes);
}

aclError aclrtMemsetAsync(void* to, size_t room, int32_t value, size_t bytes, aclrtStream /*stream*/) {
  return THIS_CALL.queue([=](const HostCall& call) { return tileprobe::fill(call, to, room, value, bytes); });
}
