#include "machine/core.h"

#include <fmt/core.h>

#include "machine/queues.h"
#include "machine/raw_flow.h"
#include "machine/scalar_cache.h"
#include "machine/scalar_flow.h"

namespace tileprobe {
namespace {

void note_state_left(Core& core, Site site, std::string_view state, std::string_view remedy) {
  if (site == kNoSite) return;
  core.raise(check::kStateLeft, site, {}, [&] {
    return Wording{.message = fmt::format("{} is still set when the kernel ends", state),
                   .label = "sets state that the next kernel may inherit",
                   .fix = fmt::format("call {} when it is no longer needed", remedy)};
  });
}

}  // namespace

Core::Core(Machine& machine, std::uint32_t id, GuardedMemory& ub_storage)
    : Pipes(id, machine.orders[id], machine.trace.faults),
      machine(machine),
      is_cube(machine.cube_cores().contains(id)),
      block(is_cube ? id - machine.cube_cores().begin : id / machine.options.mix.vectors),
      sub_block(is_cube ? 0 : id % machine.options.mix.vectors),
      ub_storage(ub_storage) {
  ub.data = ub_storage.data();
  ub.size = kLocalAddresses;
  if (!is_cube) extent_of(Space::ub);
  if (!machine.habits) return;
  scalars = std::make_unique<ScalarFlow>(*this);
  raw = std::make_unique<RawFlow>(*this);
}

Core::~Core() = default;

void Core::finish() {
  if (raw) raw->settle();
  for (const Pool& pool : layout.pools) {
    for (const BufferId buffer : pool.buffers) retire(*this, buffer);
  }
  flags.finish();
  drop_cached_lines(*this);
  note_state_left(*this, registers.mask_site, "the vector mask", "SetMaskNorm and ResetMask");
  note_state_left(*this, registers.atomic_site, "the atomic mode", "SetAtomicNone");
  note_state_left(*this, registers.overflow_site, "the saturation mode", "SetSaturationFlag(false)");
}

void Core::mark_leftovers(Site site, Range bytes) {
  Origins& origins = machine.trace.origins;
  const Taint leftover = origins.add({.kind = Origin::Kind::leftover, .maker = site});
  ub.taint.update(bytes, [&](Range, Taint& taint) {
    if (!origins[taint].is_undefined()) taint = leftover;
  });
}

void Core::add_unwritten(Space space, std::int64_t bytes) {
  std::int64_t& size = sizes_[static_cast<std::size_t>(space)];
  if (bytes <= size) return;
  const Range added{facts(space).base + size, facts(space).base + bytes};
  fill_with_word(ub.data + added.begin, added.size(), machine.garbage_word());
  ub.taint.assign(added, machine.trace.origins.add({.kind = Origin::Kind::unwritten}));
  size = bytes;
}

Range Core::extent_of(Space space) {
  add_unwritten(space, facts(space).bytes);
  return {facts(space).base, facts(space).base + sizes_[static_cast<std::size_t>(space)]};
}

void Core::grow(Space space, std::int64_t end, std::int32_t fault) {
  const std::int64_t bytes = end - facts(space).base;
  if (bytes > facts(space).most_bytes) {
    machine.trace.faults[fault].wording.seen = "the core was stopped here";
    stop();
  }
  add_unwritten(space, bytes);
}

void Core::stop() {
  machine.end_as(LaunchEnd::broken);
  machine.scheduler.abandon();
}

void Core::unsupported(Site site, std::string what) {
  machine.trace.obstacle = {site, std::move(what)};
  machine.end_as(LaunchEnd::unsupported);
  machine.scheduler.abandon_all();
}

}  // namespace tileprobe
