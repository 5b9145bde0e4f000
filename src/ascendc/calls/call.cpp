#include "ascendc/calls/call.h"

#include <bit>

#include "base/error.h"
#include "machine/compute.h"
#include "machine/raw_flow.h"

#pragma GCC visibility push(default)
extern "C" {
std::int64_t tileprobe_block_idx = 0;
std::int64_t tileprobe_block_num = 1;
std::int64_t tileprobe_sub_block_idx = 0;
std::int64_t tileprobe_sub_block_num = 1;
}
#pragma GCC visibility pop

namespace tileprobe {
namespace {

Core& enter_simulator(std::string_view name) {
  if (!in_kernel()) refuse("{} is called from host code; a kernel runs only through a launch", name);
  running.in_simulator = 1;
  if (running.must_stop != 0) running.machine->scheduler.abandon_all();
  return *running.machine->core();
}

}  // namespace

Running running;

void enter_kernel(const Core& core) {
  tileprobe_block_idx = core.block;
  tileprobe_sub_block_idx = core.sub_block;
  tileprobe_sub_block_num = core.is_cube ? 1 : core.machine.options.mix.vectors;
  tileprobe_block_num = core.machine.options.blocks;
  running.in_simulator = 0;
}

Call::Call(std::string_view name, const void* frame, const void* read)
    : core(enter_simulator(name)), site(core.machine.trace.sites.intern(stack_above(frame), name)) {
  if (!core.raw) return;
  if (read == nullptr) {
    core.raw->settle();
  } else {
    core.raw->settle_before_read(static_cast<const std::byte*>(read));
  }
}

DType dtype_of(abi::Type type) {
  constexpr DType kTypes[] = {DType::f64, DType::f32, DType::f16, DType::bf16, DType::i64, DType::i32, DType::i16,
                              DType::i8,  DType::i4,  DType::u64, DType::u32,  DType::u16, DType::u8,  DType::boolean};
  // A tensor in memory that the kernel has trampled may hold anything.
  return kTypes[static_cast<std::size_t>(type) % std::size(kTypes)];
}

Local operand_of(const abi::Local& local) {
  const bool exists = local.buffer < running.machine->core()->layout.buffers.size();
  return {static_cast<std::int32_t>(local.address), exists ? local.buffer : kNoBuffer, dtype_of(local.type)};
}

Global operand_of(const abi::Global& global) {
  return {reinterpret_cast<std::byte*>(global.address), reinterpret_cast<std::byte*>(global.share), global.share_bytes,
          running.machine->trace.sites.has(global.share_site) ? global.share_site : kNoSite, dtype_of(global.type)};
}

bool is_foreign(const Core& core, const Local& operand) {
  const Buffer& buffer = core.layout.buffers[operand.buffer];
  return !buffer.is_shared && (buffer.space == Space::ub) == core.is_cube;
}

bool is_on_vector(const Call& call) {
  if (call.core.machine.options.mix.vectors > 0) return !call.core.is_cube;
  call.core.raise(check::kNoEffect, call.site, {}, [&] {
    return Wording{
        .message = fmt::format("{} needs a vector core, and this launch starts none", call.core.call(call.site)),
        .label = "does nothing on a cube core",
        .fix = "declare the kernel __mix__(1, 2), or leave this work to the host or to another kernel"};
  });
  return false;
}

std::int64_t fit(Instruction& instruction, std::string_view what, std::int64_t value, std::int64_t largest) {
  if (value >= 0 && value <= largest) return value;
  const auto kept = static_cast<std::int64_t>(value & (std::bit_ceil(static_cast<std::uint64_t>(largest) + 1) - 1));
  instruction.fault(check::kPrecondition, {}, [&] {
    return Wording{
        .message =
            fmt::format("{} is given {} as its {}, and the most is {}", instruction.call(), value, what, largest),
        .label = kept <= largest ? fmt::format("runs with {} instead, with no error", kept) : "breaks the limit",
        .fix = "split the work over several calls, or use the form that takes a count"};
  });
  return std::min(kept, largest);
}

void report_impossible_length(Instruction& instruction, std::int64_t length, std::string_view unit) {
  const auto as_signed = static_cast<std::int32_t>(length);
  if (is_unset_pattern(&as_signed, sizeof as_signed)) {
    instruction.fault(check::kGarbageAddress, {}, [&] {
      return Wording{
          .message = fmt::format("{} takes its length from a variable that nothing has set", instruction.call()),
          .label = "gets an undefined length",
          .fix = "set the variable before its first use"};
    });
    return;
  }
  instruction.fault(check::kImpossibleLength, {}, [&] {
    return Wording{
        .message = fmt::format("{} is given a length of {} {}", instruction.call(), as_signed, unit),
        .label = as_signed < 0 ? fmt::format("takes that as {} {}", static_cast<std::uint32_t>(length), unit)
                               : "asks for more than the instruction can take",
        .fix = as_signed < 0
                   ? "guard the length: a core or a tile that starts past the end of the data has nothing to do"
                   : "work in tiles that fit UB"};
  });
}

}  // namespace tileprobe
