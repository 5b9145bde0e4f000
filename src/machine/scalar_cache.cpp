#include "machine/scalar_cache.h"

#include <fmt/core.h>

#include "machine/races.h"

namespace tileprobe {
namespace {

constexpr const char* kUseCopies = "give each core whole 64-byte lines, or write through UB with DataCopyPad";

std::int64_t line_of(std::int64_t offset) { return offset / kCacheLineBytes * kCacheLineBytes; }

std::uint64_t mask_of(std::int64_t line, Range bytes) {
  bytes = bytes & Range{line, line + kCacheLineBytes};
  return Mask::first(bytes.size())[0] << (bytes.begin - line);
}

void report_shared_line(Instruction& instruction, const Region& region, std::int64_t line, const Stamp& scalar,
                        const Stamp& other) {
  instruction.core.raise(check::kSharedLine, scalar.site, instruction.subject(region), [&] {
    return Wording{
        .message = fmt::format("cores {} and {} write to one 64-byte cache line of `{}`",
                               std::min(scalar.core, other.core), std::max(scalar.core, other.core), region.name),
        .label = "changes only its core's cache, which later writes the whole line back",
        .seen = fmt::format("the line is bytes {} to {}; whichever core writes it last undoes the other's work", line,
                            line + kCacheLineBytes - 1),
        .fix = kUseCopies,
        .related = {{other.site, fmt::format("writes to the line on core {}", other.core)}}};
  });
}

void report_unflushed(Instruction& instruction, const Region& region, const Stamp& write) {
  instruction.remark(check::kStaleCache, instruction.subject(region), [&] {
    return Wording{.message = fmt::format("{} reads a part of `{}` whose new value may still be in a scalar cache",
                                          instruction.call(), region.name),
                   .label = "reads GM, which the scalar write has not reached",
                   .fix = "call DataCacheCleanAndInvalid after the scalar write",
                   .related = {{write.site, fmt::format("writes it into the cache of core {}", write.core)}}};
  });
}

void report_stale(Instruction& instruction, const Region& region, Site writer) {
  instruction.remark(check::kStaleCache, instruction.subject(region), [&] {
    return Wording{.message = fmt::format("{} may read an old value of `{}` from the scalar cache", instruction.call(),
                                          region.name),
                   .label = "reads a line that this core cached before it changed",
                   .fix = "call DataCacheCleanAndInvalid before this read",
                   .related = {{writer, "changes it behind the cache"}}};
  });
}

void note_own_line(Instruction& instruction, const Region& region, const Stamp& scalar) {
  instruction.remark(check::kOwnLine, instruction.subject(region), [&] {
    return Wording{.message = fmt::format("{} writes into a cache line of `{}` that a scalar write has left dirty",
                                          instruction.call(), region.name),
                   .label = "may be undone when the line is written back",
                   .fix = "call DataCacheCleanAndInvalid after the scalar write",
                   .related = {{scalar.site, "dirties the line"}}};
  });
}

/// Whether another core's write-back of the line may come after this access.
bool is_contested(const Instruction& instruction, const CacheLine& line) {
  const Stamp& scalar = line.last_scalar_write;
  return scalar.epoch != 0 && scalar.core != instruction.core.id && (line.dirty != 0 || !instruction.follows(scalar));
}

void read_line(Instruction& instruction, const Region& region, CacheLine& line, std::uint64_t mask) {
  const Core& core = instruction.core;
  const bool through_own_cache = instruction.is_cached && line.last_scalar_write.core == core.id;
  if ((line.dirty & mask) != 0 && !through_own_cache) report_unflushed(instruction, region, line.last_scalar_write);
  if (!instruction.is_cached) return;
  const auto own = std::ranges::find(line.copies, core.id, &CacheLine::Copy::core);
  if ((own->stale & mask) != 0) report_stale(instruction, region, own->staled_by);
}

void write_line(Instruction& instruction, const Region& region, std::int64_t offset, CacheLine& line,
                std::uint64_t mask) {
  const Stamp current = instruction.stamp(Access::write);
  const bool is_scalar = instruction.is_cached;
  if (is_contested(instruction, line)) report_shared_line(instruction, region, offset, line.last_scalar_write, current);
  for (CacheLine::Copy& copy : line.copies) {
    const bool sees_it = is_scalar && copy.core == current.core;
    copy.stale = sees_it ? copy.stale & ~mask : copy.stale | mask;
    if (!sees_it) copy.staled_by = current.site;
  }
  if (!is_scalar) {
    if (line.dirty != 0 && line.last_scalar_write.core == current.core)
      note_own_line(instruction, region, line.last_scalar_write);
    return;
  }
  if (line.dirty == 0) {
    region.history.visit({offset, offset + kCacheLineBytes}, [&](Range, const History& history) {
      const Stamp& copy = history.write;
      if (copy.epoch != 0 && copy.core != current.core && !instruction.follows(copy)) {
        report_shared_line(instruction, region, offset, current, copy);
      }
    });
  }
  line.dirty = (line.last_scalar_write.core == current.core ? line.dirty : 0) | mask;
  line.last_scalar_write = current;
}

void drop(Core& core, Region& region, std::int64_t offset) {
  const auto found = region.cached.find(offset);
  if (found == region.cached.end()) return;
  CacheLine& line = found->second;
  std::erase_if(line.copies, [&](const CacheLine::Copy& copy) { return copy.core == core.id; });
  if (line.dirty != 0 && line.last_scalar_write.core == core.id) {
    line.dirty = 0;
    line.last_scalar_write.epoch = core.order.epoch(Pipe::s);
  }
  if (line.copies.empty() && line.last_scalar_write.epoch == 0) region.cached.erase(found);
}

}  // namespace

void track_cache(Instruction& instruction, Region& region, Range bytes, Access access) {
  Core& core = instruction.core;
  if (bytes.empty()) return;
  for (std::int64_t offset = line_of(bytes.begin); instruction.is_cached && offset < bytes.end;
       offset += kCacheLineBytes) {
    auto& copies = region.cached[offset].copies;
    if (std::ranges::count(copies, core.id, &CacheLine::Copy::core) > 0) continue;
    copies.push_back({.core = core.id});
    core.cached_lines.emplace_back(&region, offset);
  }
  for (auto line = region.cached.lower_bound(line_of(bytes.begin));
       line != region.cached.end() && line->first < bytes.end; ++line) {
    if (access == Access::read) {
      read_line(instruction, region, line->second, mask_of(line->first, bytes));
    } else {
      write_line(instruction, region, line->first, line->second, mask_of(line->first, bytes));
    }
  }
}

void drop_cached_line(Core& core, const std::byte* address) {
  Region* region = core.machine.region_at(address);
  if (region == nullptr) return;
  const std::int64_t offset = line_of(address - region->data);
  drop(core, *region, offset);
  // A polling loop drops and loads one line for ever.
  if (!core.cached_lines.empty() && core.cached_lines.back() == std::pair{region, offset}) core.cached_lines.pop_back();
}

void drop_cached_lines(Core& core) {
  for (const auto& [region, offset] : core.cached_lines) drop(core, *region, offset);
  core.cached_lines.clear();
}

}  // namespace tileprobe
