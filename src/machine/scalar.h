#pragma once

#include <cstddef>
#include <cstdint>

#include "machine/compute.h"
#include "machine/core.h"

// What the kernel's own C++ does to memory.
namespace tileprobe {

/// GetValue and SetValue: the bits of one element.
std::uint64_t read_scalar(Core& core, Site site, const Local& source);
std::uint64_t read_scalar(Core& core, Site site, const Global& source, bool cached = true);
void write_scalar(Core& core, Site site, const Local& target, std::uint64_t pattern);
void write_scalar(Core& core, Site site, const Global& target, std::uint64_t pattern, bool cached = true);

/// Whether an access through a raw pointer concerns the checks: it is to GM or UB, or reads a variable never set.
inline bool is_watched(Core& core, const void* address, std::size_t bytes, Access access) {
  if (core.machine.scheduler.on_stack(address)) {
    // A variable that was given the compiler's fill on purpose is set.
    const auto word = static_cast<std::size_t>(address_of(address)) / kWordBytes % core.stack_words_written.size();
    if (access != Access::read) core.stack_words_written[word] = true;
    return access == Access::read && is_unset_pattern(address, bytes) && !core.stack_words_written[word];
  }
  return bytes > 0 && (core.ub_storage.claims(address) || core.machine.region_at(address) != nullptr);
}

/// Checks such an access just before it happens, and maps the memory if it is out of bounds.
void announce_access(Core& core, Site site, const void* address, std::size_t bytes, Access access);

/// Scalar code divides by zero: the birth of the next NaN or infinity that it hands to an instruction.
void announce_division_by_zero(Core& core, Site site);

}  // namespace tileprobe
