// Flags and barriers, within a core and between cores.
#include <fmt/core.h>

#include "ascendc/calls/call.h"
#include "ascendc/calls/early_flags.h"

namespace tileprobe {
namespace {

constexpr int kAllPipes = kPipeCount;
constexpr std::int64_t kCrossCoreIds = 16;

// The channels of CrossCore. The hardware flags take the first, by their id.
constexpr std::int64_t kBothKindsChannel = 13;
constexpr std::int64_t kSyncAllChannel = 14;
constexpr std::int64_t kSoftwareBarrierChannel = -1;
constexpr std::int64_t kTurnChannel = -2;

std::int64_t block_channel(std::int64_t block, std::int64_t id) { return ((block + 1) << 32) + id; }

/// A GroupBarrier is known by the place of its area, and each member that arrives has a channel.
std::int64_t group_channel(const abi::Global& area, std::int64_t member) {
  return -static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(area.address) << 8U) - member;
}

Pipe pipe_of(int number) { return static_cast<Pipe>(static_cast<unsigned>(number) % kPipeCount); }

void break_precondition(const Call& call, std::string message, std::string fix) {
  call.core.raise(check::kPrecondition, call.site, {},
                  [&] { return Wording{.message = message, .label = "breaks a documented precondition", .fix = fix}; });
}

/// The software forms count in GM, from zero. Here they count elsewhere, so the area stays as the kernel left it.
void check_zeroed(const Call& call, const abi::Global& workspace, std::int64_t slot) {
  Instruction instruction(call.core, call.site, Pipe::mte2);
  const Global area = operand_of(workspace);
  const Range bytes{slot * kBlockBytes, (slot + 1) * kBlockBytes};
  const Region* region = instruction.admit(area, {bytes}, Access::write);
  if (region == nullptr || instruction.is_spoiled()) return;
  if (std::all_of(area.address + bytes.begin, area.address + bytes.end,
                  [](std::byte byte) { return byte == std::byte{}; }))
    return;
  call.core.raise(check::kGarbageAddress, call.site, {}, [&] {
    return Wording{
        .message = fmt::format("{} counts in `{}`, which does not start at zero", instruction.call(), region->name),
        .label = "may hang, or let a core through too early",
        .fix = "zero the area before the launch"};
  });
}

Range cores_of_its_kind(const Core& core) {
  return core.is_cube ? core.machine.cube_cores() : core.machine.vector_cores();
}

void set_cross_core_flag(const Call& call, Pipe pipe, std::int64_t mode, std::int64_t id) {
  Core& core = call.core;
  Machine& machine = core.machine;
  if (mode > 2) core.unsupported(call.site, fmt::format("a cross-core flag of mode {}, which this chip lacks", mode));
  if (mode == 2 && !machine.options.mix.is_mixed())
    core.unsupported(call.site, "a cross-core flag of mode 2 in a launch that starts only one kind of core");
  if (id >= kCrossCoreIds)
    break_precondition(call, fmt::format("CrossCoreSetFlag is given the id {}", id), "ids run from 0 to 15");
  // Without cube cores, each two blocks share an AI core.
  const std::int64_t width = machine.options.mix.is_mixed() ? machine.options.mix.vectors : 2;
  const std::int64_t first = core.is_cube ? core.block * width : core.id / width * width;
  const Range vectors = Range{first, first + width} & machine.vector_cores();
  const Range cube{machine.cube_cores().begin + core.block, machine.cube_cores().begin + core.block + 1};
  const Range senders = mode == 0 ? cores_of_its_kind(core) : core.is_cube ? cube : vectors;
  const Range receivers = mode < 2 ? senders : core.is_cube ? vectors : cube;
  note_cross_core_flag(call, pipe);
  machine.cross_core.signal(core, call.site, id % kCrossCoreIds, pipe, senders, receivers);
}

}  // namespace

int abi::tileprobe_flag(const char* name, FlagCall what, int code, std::int64_t id) {
  const Call call(name);
  Flags& flags = call.core.flags;
  const Event event{pipe_of(code / 8), pipe_of(code % 8)};
  // Code that both kinds of core run names the pipes of both.
  const bool exists = call.core.has_pipe(event.from) && call.core.has_pipe(event.to);
  switch (what) {
    case FlagCall::set:
      if (exists) flags.set(call.site, event, id);
      break;
    case FlagCall::wait:
      if (exists) flags.wait(call.site, event, id);
      break;
    case FlagCall::fetch_id:
      return flags.fetch_id(call.site, event);
    case FlagCall::allocate_id:
      return flags.allocate_id(call.site, event);
    case FlagCall::release_id:
      flags.release_id(event, id);
      break;
  }
  return 0;
}

void abi::tileprobe_barrier(int pipe) {
  const Call call("PipeBarrier");
  if (pipe == kAllPipes) {
    call.core.raise(check::kFullBarrier, call.site, {}, [] {
      return Wording{.message = "a full barrier is left in the kernel",
                     .label = "stops every pipe, and may hide a missing sync",
                     .fix = "order just the two pipes that need it, with a queue or a pair of flags"};
    });
    return call.core.order.drain();
  }
  if (pipe_of(pipe) == Pipe::s) {
    return break_precondition(call, "PipeBarrier<PIPE_S> is illegal",
                              "remove it: the scalar unit runs in order anyway");
  }
  call.core.order.order(pipe_of(pipe), pipe_of(pipe));
}

void abi::tileprobe_cores(const char* name, CoreCall what, int pipe, std::int64_t number, std::int64_t id,
                          const Global* workspace) {
  const Call call(name);
  Core& core = call.core;
  CrossCore& cores = core.machine.cross_core;
  const Range self{core.id, core.id + 1};
  const Range all = cores_of_its_kind(core);
  // The software forms work through UB.
  if (core.is_cube && (workspace != nullptr || what == CoreCall::notify_next || what == CoreCall::wait_previous))
    return;
  if (pipe == kAllPipes) core.order.drain();
  switch (what) {
    case CoreCall::sync_all: {
      if (workspace != nullptr) check_zeroed(call, *workspace, core.id);
      const std::int64_t channel = workspace != nullptr ? kSoftwareBarrierChannel : kSyncAllChannel;
      const Range group = number > 0 ? Range{0, std::min<std::int64_t>(number, UINT16_MAX)} : all;
      cores.signal(core, call.site, channel, Pipe::s, group, group);
      return cores.wait(core, call.site, channel);
    }
    case CoreCall::sync_both_kinds:
      cores.signal(core, call.site, kBothKindsChannel, Pipe::s, core.machine.all_cores(), core.machine.all_cores());
      return cores.wait(core, call.site, kBothKindsChannel);
    case CoreCall::set_flag:
      return set_cross_core_flag(call, pipe_of(pipe), number, id);
    case CoreCall::wait_flag:
      return cores.wait(core, call.site, id % kCrossCoreIds);
    case CoreCall::block_set:
      check_zeroed(call, *workspace, id * all.size() + number);
      return cores.signal(core, call.site, block_channel(number, id), Pipe::s, self, all);
    case CoreCall::block_wait:
      return cores.wait(core, call.site, block_channel(number, id));
    case CoreCall::notify_next:
      return cores.signal(core, call.site, kTurnChannel, Pipe::s, self, {self.end, self.end + 1});
    case CoreCall::group_arrive:
      return cores.signal(core, call.site, group_channel(*workspace, number), pipe_of(pipe), self, all);
    case CoreCall::group_wait:
      for (std::int64_t member = 0; member < number; ++member)
        cores.wait(core, call.site, group_channel(*workspace, member));
      return;
    case CoreCall::wait_previous:
      if (core.id > 0) cores.wait(core, call.site, kTurnChannel);
  }
}

}  // namespace tileprobe
