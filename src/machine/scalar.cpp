#include "machine/scalar.h"

#include <cmath>
#include <cstring>

#include "machine/compute.h"
#include "machine/copy.h"
#include "machine/raw_flow.h"
#include "machine/scalar_flow.h"

namespace tileprobe {
namespace {

/// Taint cannot follow a value into C++. It is noted, so that an experiment can tell whether it mattered. Returns
/// whether this run is that experiment.
bool escape(Core& core, Site site, const Values& values) {
  bool disturbed = false;
  for (std::int64_t i = 0; !values.is_clean() && i < values.count(); ++i) {
    const Escape escape{site, values.taint(i)};
    const Origin& origin = core.machine.trace.origins[escape.taint];
    if (origin.kind == Origin::Kind::nonfinite) core.scalar_nonfinite = escape.taint;
    if (origin.kind == Origin::Kind::consequence) core.scalar_consequence = escape.taint;
    if (!origin.is_undefined() && !origin.is_unintended()) continue;
    if (std::ranges::count(core.machine.trace.escapes, escape) == 0) core.machine.trace.escapes.push_back(escape);
    disturbed = core.machine.options.intervention.disturbed_read == site;
  }
  return disturbed;
}

void disturb(const Core& core, const void* address, std::size_t bytes) {
  fill_with_word(static_cast<std::byte*>(const_cast<void*>(address)), bytes,
                 core.machine.options.intervention.garbage.value_or(0));
}

std::uint64_t hand_over(Instruction& instruction, const Values& value) {
  Core& core = instruction.core;
  if (core.scalars) core.scalars->read(instruction.site, instruction.recorder.get(), value);
  std::uint64_t pattern = 0;
  std::memcpy(&pattern, value.data(), byte_size(value.dtype()));
  if (escape(core, instruction.site, value)) disturb(core, &pattern, byte_size(value.dtype()));
  return pattern;
}

void hand_over_raw(Instruction& instruction, const std::byte* address, const Values& bytes) {
  Core& core = instruction.core;
  if (core.raw) core.raw->read(instruction, bytes);
  if (!escape(core, instruction.site, bytes)) return;
  // The copy of a struct takes its padding along, and members that nobody sets or reads.
  for (std::int64_t first = 0, end = 0; first < bytes.count(); first = end) {
    end = bytes.end_of_taint(first, bytes.count());
    if (bytes.taint(first) != kClean) disturb(core, address + first, end - first);
  }
}

Ranges bytes_at(std::int64_t address, std::int64_t bytes) { return {{address, address + bytes}}; }

void store_in_gm(Instruction& instruction, Region& region, const Global& target, const Values& values) {
  const std::int64_t offset = target.address - region.data;
  const std::int64_t bytes = byte_size(values.dtype(), values.count());
  instruction.store(region, bytes_at(offset, bytes), values);
  log_store(
      region, target,
      {.begin = offset, .row_bytes = bytes, .site = instruction.site, .core = instruction.core.id, .is_scalar = true});
}

void announce_ub_access(Instruction& instruction, const std::byte* address, std::int64_t bytes, Access access) {
  Core& core = instruction.core;
  const Local place{address - core.ub.data, place_buffer(core, kNoSite, {0, kUbBytes}, Buffer::State::declared),
                    DType::u8};
  const Ranges footprint = bytes_at(place.address, bytes);
  if (!instruction.admit(place, footprint.front(), access, 1)) return core.ub_storage.open(address, bytes);
  if (access == Access::read) return hand_over_raw(instruction, address, instruction.load(place, footprint));
  instruction.store(place, footprint, Values::over(DType::u8, bytes, address));
  if (core.raw) core.raw->announce_write(instruction, nullptr, footprint.front());
}

void announce_gm_access(Instruction& instruction, Region& region, std::byte* address, std::int64_t bytes,
                        Access access) {
  // A hook is told only the width of an access.
  const DType dtype = region.dtype();
  const Global place{.address = address, .share = region.data, .dtype = byte_size(dtype) == bytes ? dtype : DType::u8};
  instruction.admit(place, bytes_at(0, bytes), access);
  const Ranges footprint = bytes_at(address - region.data, bytes);
  if (!region.all().contains(footprint.front())) region.storage->open(address, bytes);
  if (access == Access::read)
    return hand_over_raw(instruction, address, instruction.load(region, DType::u8, footprint));
  store_in_gm(instruction, region, place, Values::over(DType::u8, bytes, address));
  if (instruction.core.raw) instruction.core.raw->announce_write(instruction, &region, footprint.front());
}

}  // namespace

std::uint64_t read_scalar(Core& core, Site site, const Local& source) {
  Instruction instruction(core, site, Pipe::s, {source});
  const Ranges footprint = bytes_at(source.address, byte_size(source.dtype));
  if (!instruction.admit(source, footprint.front(), Access::read, 1)) return core.machine.garbage_word();
  return hand_over(instruction, instruction.load(source, footprint));
}

std::uint64_t read_scalar(Core& core, Site site, const Global& source, bool cached) {
  Instruction instruction(core, site, Pipe::s);
  Region* region = instruction.admit(source, bytes_at(0, byte_size(source.dtype)), Access::read);
  if (region == nullptr) return core.machine.garbage_word();
  if (!region->viewed_as) region->viewed_as = source.dtype;
  instruction.is_cached = cached;
  return hand_over(instruction, instruction.load(*region, source.dtype,
                                                 bytes_at(source.address - region->data, byte_size(source.dtype))));
}

void write_scalar(Core& core, Site site, const Local& target, std::uint64_t pattern) {
  Instruction instruction(core, site, Pipe::s, {target});
  const Ranges footprint = bytes_at(target.address, byte_size(target.dtype));
  if (!instruction.admit(target, footprint.front(), Access::write, 1)) return;
  instruction.store(target, footprint, scalar_operand(instruction, target.dtype, pattern), {.is_fill = true});
}

void write_scalar(Core& core, Site site, const Global& target, std::uint64_t pattern, bool cached) {
  Instruction instruction(core, site, Pipe::s);
  Region* region = instruction.admit(target, bytes_at(0, byte_size(target.dtype)), Access::write);
  if (region == nullptr) return;
  region->viewed_as = target.dtype;
  instruction.is_cached = cached;
  store_in_gm(instruction, *region, target, scalar_operand(instruction, target.dtype, pattern));
}

void announce_access(Core& core, Site site, const void* address, std::size_t bytes, Access access) {
  auto* target = static_cast<std::byte*>(const_cast<void*>(address));
  if (core.machine.scheduler.on_stack(address)) {
    const Origin origin{.kind = Origin::Kind::unset_variable, .maker = site, .reader = site, .core = core.id};
    if (escape(core, site, Values::scalar(DType::u8, 0, core.machine.trace.origins.add(origin))))
      disturb(core, address, bytes);
    return;
  }
  Instruction instruction(core, site, Pipe::s);
  instruction.knows_values = false;
  // Further than any tensor reaches; the access itself will crash.
  const auto size = static_cast<std::int64_t>(std::min<std::size_t>(bytes, std::size_t{1} << 30));
  if (core.ub_storage.claims(address)) return announce_ub_access(instruction, target, size, access);
  announce_gm_access(instruction, *core.machine.region_at(address), target, size, access);
}

void announce_division_by_zero(Core& core, Site site) {
  if (core.scalar_consequence != kClean) return;
  core.scalar_nonfinite = core.machine.trace.origins.add(
      {.kind = Origin::Kind::nonfinite, .maker = site, .core = core.id, .cause = Cause::domain, .result = INFINITY});
}

}  // namespace tileprobe
