#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "machine/guarded_memory.h"
#include "trace/call_stack.h"

namespace tileprobe {

class HostCall;

/// Who can reach an allocation.
enum class Place : std::uint8_t {
  device,  ///< aclrtMalloc
  host,    ///< aclrtMallocHost
  both,    ///< GmAlloc
};

struct Allocation {
  Place place;
  std::shared_ptr<GuardedMemory> memory;
  CallStack allocated_at{};
  std::optional<CallStack> freed_at;
  std::string name;  ///< The last kernel parameter that pointed into it.

  /// "`x`", or "the device memory"
  [[nodiscard]] std::string describe() const;
};

/// What the runtime has allocated for a program. Freed memory is held back for a while, so that a later use shows.
class Allocations {
 public:
  /// Poisoned. Null if there is no memory for it.
  void* allocate(const HostCall& call, Place place, std::size_t bytes);

  /// Reports a wrong or a double free, and then returns false.
  bool free(const HostCall& call, Place place, const void* address);

  /// The allocation, live or freed, in which or near which this address lies.
  [[nodiscard]] Allocation* near(const void* address);

  [[nodiscard]] std::list<Allocation>& live() { return live_; }

  /// At the end of a program that ran to its end.
  void note_leaks() const;

 private:
  std::list<Allocation> live_;
  std::list<Allocation> freed_;
};

/// Reports that a call, which `action` describes, uses an allocation after it was freed.
void report_use_after_free(const HostCall& call, const Allocation& allocation, const std::string& action);

}  // namespace tileprobe
