// The functions of Ascend C that move elements between lanes.
#include "machine/rearrange.h"

#include <fmt/core.h>

#include "ascendc/calls/vector_call.h"

namespace tileprobe {
namespace {

/// For the instructions that take no mask.
std::int64_t whole_repeats(VectorCall& call, std::int64_t most = kMaxRepeats) {
  call.max_repeat_stride = UINT16_MAX;
  call.instruction.core.registers.mask = {};
  return call.repeats(most);
}

void broadcast(VectorCall& call) {
  const std::int64_t repeats = whole_repeats(call);
  broadcast_blocks(call.instruction, call.target(), call.operands[1].operand.place, repeats);
}

void gather(VectorCall& call, const Lanes& lanes, const Lanes& offset_lanes, std::int64_t unit) {
  const Source& source = call.operands[2];
  const auto offsets =
      load_source(call.instruction, offset_lanes, {{source.operand.place, 1, offset_lanes.per_repeat() / 8}});
  if (!offsets) return call.instruction.skip(call.target().place);
  gather_by_offset(call.instruction, call.target().place, lanes.footprint(call.target()),
                   call.operands[1].operand.place, call.option, *offsets, unit);
}

void gather_elements(VectorCall& call) {
  call.max_repeat_stride = UINT16_MAX;
  if (const auto lanes = call.lanes(call.dtype(0))) gather(call, *lanes, *lanes, byte_size(call.dtype(0)));
}

void gather_blocks(VectorCall& call) {
  const std::int64_t repeats = whole_repeats(call);
  gather(call, Lanes::masked({}, repeats, element_count(call.dtype(0), kRepeatBytes)), Lanes::masked({}, repeats, 8),
         kBlockBytes);
}

/// 1 and 2 keep one lane of every two, 3 to 6 one of every four, and 7 all.
bool built_in_keeps(std::uint64_t pattern, std::int64_t lane) {
  const auto number = static_cast<std::int64_t>(pattern);
  return number <= 2 ? lane % 2 == number - 1 : number == 7 || lane % 4 == number - 3;
}

void gather_by_mask(VectorCall& call) {
  Instruction& instruction = call.instruction;
  const Local& target = call.target().place;
  const std::int64_t repeats = whole_repeats(call, UINT16_MAX);
  const Strided& source = call.operands[1].operand;
  const Source& pattern = call.operands[2];
  const std::int64_t per_repeat =
      call.option != 0 ? static_cast<std::int64_t>(call.selection.low) : element_count(call.dtype(1), kRepeatBytes);
  if (!check_count(instruction, per_repeat) || !check_count(instruction, per_repeat * repeats))
    return instruction.skip(target);
  if (pattern.scalar && (*pattern.scalar < 1 || *pattern.scalar > 7)) {
    return call.report_missing(fmt::format("GatherMask pattern {}", *pattern.scalar),
                               "the built-in patterns are 1 to 7");
  }
  if (per_repeat == 0) return;

  const auto rows = [&](const Strided& operand, std::int64_t count) {
    return load_source(instruction, Lanes::rows(repeats, count), {operand});
  };
  const std::int64_t pattern_bytes = divide_up(per_repeat, 8);
  const Local pattern_place{pattern.operand.place.address, pattern.operand.place.buffer, DType::u8};
  const auto values = rows(source, per_repeat);
  const auto bits = pattern.scalar ? Values() : rows({pattern_place, 1, pattern.operand.repeat_stride}, pattern_bytes);
  if (!values || !bits) return instruction.skip(target);
  call.result = compress(instruction, target, *values, [&](std::int64_t index) {
    const std::int64_t lane = index % per_repeat;
    if (pattern.scalar) return built_in_keeps(*pattern.scalar, lane);
    return bit_at(*bits, index / per_repeat * pattern_bytes * 8 + lane);
  });
}

/// The selection holds the rows and the columns of each matrix, and their number.
void transpose(VectorCall& call) {
  const Matrices shape{call.selection.repeats, static_cast<std::int64_t>(call.selection.low),
                       static_cast<std::int64_t>(call.selection.high)};
  transpose_matrices(call.instruction, call.target().place, call.operands[1].operand.place, shape);
}

constexpr VectorFunction kRearrangeFunctions[] = {
    {"Brcb", kMovable, broadcast},
    {"Gather", kMovable, gather_elements},
    {"Gatherb", kMovable, gather_blocks},
    {"GatherMask", kMovable, gather_by_mask},
    {"Transpose", {DType::f16, DType::i16, DType::u16}, transpose},
    {"Transpose between layouts",
     {DType::f16, DType::f32, DType::i8, DType::u8, DType::i16, DType::u16, DType::i32, DType::u32},
     transpose},
};

}  // namespace

std::span<const VectorFunction> rearrange_functions() { return kRearrangeFunctions; }

void abi::tileprobe_transpose_blocks(const BlockLists& lists) {
  const Call call("TransDataTo5HD");
  if (call.core.is_cube) return;
  const auto first = operand_of(lists.sources[0]);
  Instruction instruction(call.core, call.site, Pipe::v, {first});
  if (bits(first.dtype) < 8 || bits(first.dtype) > 32) {
    call.core.unsupported(call.site, fmt::format("TransDataTo5HD on {}", name(first.dtype)));
  }
  const auto moved = [](const auto& list, std::int64_t blocks) {
    std::array<tileprobe::Local, BlockLists::kLength> places;
    for (std::size_t i = 0; i < places.size(); ++i) {
      places[i] = operand_of(list[i]);
      places[i].address += blocks * kBlockBytes;
    }
    return places;
  };
  const std::int64_t half = bits(first.dtype) == 8 ? kBlockBytes / 2 : 0;
  const std::int64_t repeats = fit(instruction, "number of repeats", lists.repeats, kMaxRepeats);
  const std::int64_t target_stride = fit(instruction, "repeat stride", lists.target_stride, UINT16_MAX);
  const std::int64_t source_stride = fit(instruction, "repeat stride", lists.source_stride, UINT16_MAX);
  for (std::int64_t repeat = 0; repeat < repeats; ++repeat) {
    // A single repeat starts one stride on, as the documentation says.
    const std::int64_t steps = repeats == 1 ? 1 : repeat;
    transpose_blocks(instruction, moved(lists.targets, steps * target_stride), lists.target_high_half ? half : 0,
                     moved(lists.sources, steps * source_stride), lists.source_high_half ? half : 0);
  }
}

}  // namespace tileprobe
