#include "ascendc/host/allocations.h"

#include <sys/mman.h>

#include <algorithm>

#include <fmt/core.h>

#include "ascendc/host/host.h"
#include "ascendc/matmul/workspace.h"
#include "device/device.h"

namespace tileprobe {
namespace {

constexpr std::size_t kMostHeldBack = 128;
constexpr std::size_t kLargestAllocation = std::size_t{64} << 30;  // All the memory of the largest device.

struct Allocator {
  const char* allocate;
  const char* free;
};

Allocator allocator_of(Place place) {
  if (place == Place::both) return {"GmAlloc", "GmFree"};
  return place == Place::device ? Allocator{"aclrtMalloc", "aclrtFree"} : Allocator{"aclrtMallocHost", "aclrtFreeHost"};
}

// What is wrong with a free of this address, if anything.
std::optional<Finding> misuse(const HostCall& call, Place place, const void* address, const Allocation* allocation) {
  Finding finding{.cause = Cause::api_misuse, .label = "frees it"};
  if (allocation == nullptr) {
    finding.message = fmt::format("{} frees memory that {} did not allocate", call.name, allocator_of(place).allocate);
    finding.fix = "release it with the call that matches its allocation";
  } else if (allocation->freed_at) {
    finding.message = fmt::format("{} frees {} a second time", call.name, allocation->describe());
    finding.fix = "remove one of the two calls";
  } else if (const Allocator right = allocator_of(allocation->place); allocation->place != place) {
    finding.message = fmt::format("{} frees memory that came from {}", call.name, right.allocate);
    finding.fix = fmt::format("call {} instead", right.free);
  } else if (const auto offset = static_cast<const std::byte*>(address) - allocation->memory->data(); offset != 0) {
    finding.message =
        fmt::format("{} is given a pointer {} bytes from the start of {}", call.name, offset, allocation->describe());
    finding.fix = fmt::format("pass the pointer that {} gave", right.allocate);
  } else {
    return std::nullopt;
  }
  return finding;
}

void note_if_unused(const Allocation& allocation) {
  if (allocation.place == Place::host || host().device_failed || is_named_workspace(allocation.name)) return;
  if (Device::instance().was_used(*allocation.memory)) return;
  HostCall(allocator_of(allocation.place).allocate, allocation.allocated_at)
      .note({.cause = Cause::argument_mismatch,
             .message = fmt::format("no kernel reads or writes {}", allocation.describe()),
             .label = fmt::format("allocates {} bytes", allocation.memory->size())});
}

}  // namespace

std::string Allocation::describe() const {
  if (!name.empty()) return fmt::format("`{}`", name);
  return fmt::format("a block from {}", allocator_of(place).allocate);
}

void* Allocations::allocate(const HostCall& call, Place place, std::size_t bytes) {
  if (bytes > kLargestAllocation) return nullptr;
  try {
    live_.push_back({place, std::make_shared<GuardedMemory>(bytes), call.stack});
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
  std::byte* data = live_.back().memory->data();
  Device::instance().poison(data, bytes);
  if (place != Place::device) host().heap.add({data, bytes, call.stack});
  if (place != Place::host && bytes != 0 && Device::instance().options().keep_history)
    host().heap.keep_blocks_of(bytes);
  return data;
}

bool Allocations::free(const HostCall& call, Place place, const void* address) {
  Allocation* allocation = near(address);
  const std::optional<Finding> finding = misuse(call, place, address, allocation);
  if (finding && allocation == nullptr) call.report(*finding);
  if (allocation == nullptr) return false;
  if (allocation->freed_at) {
    call.report(*finding, *allocation->freed_at, "freed it first");
    return false;
  }
  // It counts as freed even by the wrong call: one mistake should not be a leak as well.
  if (finding) call.report(*finding, allocation->allocated_at, "allocates it");
  note_if_unused(*allocation);
  const GuardedMemory& memory = *allocation->memory;
  host().heap.remove(memory.data());
  if (!finding && allocation->memory.use_count() == 1) madvise(memory.data(), memory.size(), MADV_DONTNEED);
  allocation->freed_at = call.stack;
  freed_.splice(freed_.begin(), live_, std::ranges::find(live_, allocation->memory, &Allocation::memory));
  if (freed_.size() > kMostHeldBack) freed_.pop_back();
  return !finding;
}

Allocation* Allocations::near(const void* address) {
  for (std::list<Allocation>* list : {&live_, &freed_}) {
    for (Allocation& allocation : *list) {
      if (allocation.memory->claims(address)) return &allocation;
    }
  }
  return nullptr;
}

void Allocations::note_leaks() const {
  for (const Allocation& allocation : live_) {
    if (allocation.place == Place::host) continue;
    note_if_unused(allocation);
    const Allocator allocator = allocator_of(allocation.place);
    HostCall(allocator.allocate, allocation.allocated_at)
        .note({.cause = Cause::api_misuse,
               .message = fmt::format("{} is never freed", allocation.describe()),
               .label = fmt::format("allocates {} bytes", allocation.memory->size()),
               .fix = fmt::format("call {} after its last use", allocator.free)});
  }
}

void report_use_after_free(const HostCall& call, const Allocation& allocation, const std::string& action) {
  call.report({.cause = Cause::out_of_bounds,
               .message = fmt::format("{} {} after it was freed", action, allocation.describe()),
               .label = "uses the freed memory",
               .fix = "free it after its last use"},
              *allocation.freed_at, "frees it");
}

}  // namespace tileprobe
