// The vector functions of Ascend C that work lane by lane, and the types that the chip has each for.
#include <fmt/core.h>

#include <cstring>

#include "ascendc/calls/vector_call.h"
#include "machine/compute.h"

namespace tileprobe {
namespace {

constexpr Types kShorts{DType::i16, DType::u16};
constexpr Types kIntegers{DType::i16, DType::u16, DType::i32, DType::u32};
constexpr std::int64_t kSelectScratchBytes = std::int64_t{8} * 1024;

void map(VectorCall& call, std::span<const Source> sources, const LaneFunction& function) {
  if (const auto lanes = call.lanes(call.dtype(0)))
    map_lanes(call.instruction, *lanes, call.target(), sources, function);
}

template <Op kOp, bool kThenRelu = false>
void plain(VectorCall& call) {
  if (kOp == Op::add || kOp == Op::sub || kOp == Op::mul || kOp == Op::max || kOp == Op::min) {
    call.operands[2].feedback = Source::Feedback::with_zero_stride;
  }
  map(call, call.operands.subspan(1), [&](std::span<Values> values, const Lanes&) {
    Values result = compute(call.instruction, kOp, values);
    return kThenRelu ? compute(call.instruction, Op::relu, {&result, 1}) : std::move(result);
  });
}

template <Op kOp>
void approximated(VectorCall& call) {
  map(call, call.operands.subspan(1),
      [&](std::span<Values> values, const Lanes&) { return estimate(call.instruction, kOp, values); });
}

/// On 32-bit data the instruction still counts 16-bit lanes.
template <Op kOp>
void bitwise(VectorCall& call) {
  if (bits(call.dtype(0)) == 32) {
    call.instruction.remark(check::kNoEffect, {}, [&] {
      return Wording{.message = fmt::format("{} on 32-bit elements covers only half as many as it is given",
                                            call.instruction.call()),
                     .label = "counts 16-bit lanes",
                     .fix = "ReinterpretCast the tensors to uint16_t, and double the count"};
    });
    for (Source& source : call.operands) source.operand.place.dtype = DType::u16;
  }
  plain<kOp>(call);
}

void shift_right(VectorCall& call) {
  const std::uint64_t distance = call.operands[2].scalar.value_or(0);
  const bool is_signed = call.dtype(0) == DType::i16 || call.dtype(0) == DType::i32;
  if (call.option == 0 || distance == 0 || !is_signed) return plain<Op::shift_right>(call);
  map(call, call.operands.subspan(1), [&](std::span<Values> values, const Lanes&) {
    const auto with = [&](Op op, Values left, std::uint64_t right) {
      const Values operands[] = {std::move(left), Values::scalar(call.dtype(0), right)};
      return compute(call.instruction, op, operands);
    };
    // Rounding adds the last bit that was shifted out.
    Values shifted = compute(call.instruction, Op::shift_right, values);
    const Values terms[] = {std::move(shifted),
                            with(Op::bit_and, with(Op::shift_right, std::move(values[0]), distance - 1), 1)};
    return compute(call.instruction, Op::add, terms);
  });
}

/// a * b + c, where the destination is one of the three, and the others may be narrower.
template <std::size_t kA, std::size_t kB, std::size_t kC, bool kThenRelu = false>
void multiply_add(VectorCall& call) {
  const DType dtype = call.dtype(0);
  if (dtype != DType::f32 && dtype != call.dtype(1)) {
    return call.report_missing(
        fmt::format("{} from {} into {}", call.instruction.call(), name(call.dtype(1)), name(dtype)),
        "give the destination the sources' type, or fp32");
  }
  const auto lanes = call.lanes(dtype);
  if (!lanes) return;
  call.operands[0].feedback = Source::Feedback::always;
  const Source sources[] = {call.operands[kA], call.operands[kB], call.operands[kC]};
  map_lanes(call.instruction, *lanes, call.target(), sources, [&](std::span<Values> values, const Lanes&) {
    for (Values& operand : values) {
      if (operand.dtype() != dtype) operand = convert(call.instruction, operand, dtype);
    }
    Values result = compute(call.instruction, Op::mul_add, values);
    return kThenRelu ? compute(call.instruction, Op::relu, {&result, 1}) : std::move(result);
  });
}

/// The bits go through unchanged, NaN included.
Values unchanged(std::span<Values> values, const Lanes& /*lanes*/) { return std::move(values[0]); }

void fill(VectorCall& call) { map(call, call.operands.subspan(1), unchanged); }

/// Unlike other calls, it takes the count of counter mode for each repeat.
void copy(VectorCall& call) {
  call.max_repeat_stride = 4095;
  auto lanes = call.lanes(call.dtype(0));
  if (!lanes) return;
  if (call.instruction.core.registers.mask.counts) {
    const std::int64_t repeats = fit(call.instruction, "number of repeats", call.selection.repeats, kMaxRepeats);
    lanes = Lanes::rows(repeats, lanes->count());
    if (!check_count(call.instruction, lanes->count())) return call.instruction.skip(call.target().place);
  }
  map_lanes(call.instruction, *lanes, call.target(), call.operands.subspan(1), unchanged);
}

void record_count(Recorder& recorder, const Lanes& lanes, const Values& first, Values& indices) {
  std::vector<std::int64_t> numbers;
  for (const Range run : lanes.numbers()) {
    for (std::int64_t number = run.begin; number < run.end; ++number) numbers.push_back(number);
  }
  Values terms[] = {Values::scalar(first.dtype(), 0),
                    Values::over(DType::i64, lanes.count(), reinterpret_cast<const std::byte*>(numbers.data()))};
  terms[0].assign(0, first, 0);
  terms[1].set_ids(recorder.add_source(terms[1], flow::Role::scalar));
  recorder.computed({.kind = flow::Kind::map, .op = Op::add}, terms, indices);
}

void count_up(VectorCall& call) {
  map(call, call.operands.subspan(1), [&](std::span<Values> first, const Lanes& lanes) {
    Values indices(call.dtype(0), lanes.count());
    walk(lanes.numbers(), [&](Range run, std::int64_t offset) {
      for (std::int64_t i = 0; i < run.size(); ++i) {
        store(call.dtype(0), indices.mutable_data(), offset + i, first[0].at(0) + static_cast<double>(run.begin + i),
              {.overflow = Overflow::wrap});
      }
    });
    if (call.instruction.recorder) record_count(*call.instruction.recorder, lanes, first[0], indices);
    return indices;
  });
}

Values read_compare_mask(const Instruction& instruction) {
  const Registers& registers = instruction.core.registers;
  Values bytes = Values::over(DType::u8, std::ssize(registers.compare_mask), registers.compare_mask.data());
  if (instruction.recorder) bytes.ids() = registers.compare_mask_ids;
  return bytes;
}

void write_compare_mask(Instruction& instruction, const Values& bytes) {
  Registers& registers = instruction.core.registers;
  const std::int64_t count = std::min(bytes.count(), std::ssize(registers.compare_mask));
  std::memcpy(registers.compare_mask.data(), bytes.data(), count);
  if (instruction.recorder) registers.compare_mask_ids.copy(0, bytes.ids(), {0, count});
}

void compare(VectorCall& call) {
  Instruction& instruction = call.instruction;
  const auto relation = static_cast<Relation>(call.option);
  static_assert(static_cast<int>(abi::CompareMode::LE) == static_cast<int>(Relation::le));
  if (call.dtype(1) == DType::i32 && relation != Relation::eq) {
    return call.report_missing(fmt::format("{} on int32 but for EQ", instruction.call()), "cast to fp32 first");
  }
  const auto chosen = call.lanes(call.dtype(1));
  if (!chosen) return;
  // Only whole repeats are compared, whatever the mask says.
  const std::int64_t per_repeat = chosen->per_repeat();
  const std::int64_t dropped = chosen->is_contiguous() ? chosen->count() % per_repeat : 0;
  const Lanes lanes = chosen->is_contiguous() ? Lanes::contiguous(chosen->count() - dropped, per_repeat)
                                              : Lanes::masked({}, chosen->repeats(), per_repeat);
  if (dropped != 0) {
    instruction.remark(check::kRoundedDown, {}, [&] {
      return Wording{
          .message = fmt::format("{} compares {} of the {} elements that it is given", instruction.call(),
                                 lanes.count(), chosen->count()),
          .label = "rounds the count down to whole repeats of 256 bytes",
          .fix = fmt::format("round the count up to a multiple of {}, and make the buffers that long", per_repeat)};
    });
  }
  const auto sources = call.operands.last(2);
  const auto result = compare_lanes(instruction, relation, lanes, sources[0], sources[1]);
  if (call.operands.size() == 2) {
    if (result) write_compare_mask(instruction, *result);
    return;
  }
  const Local target{call.target().place.address, call.target().place.buffer, DType::u8};
  const Range written{target.address, target.address + lanes.count() / 8};
  if (!result || !instruction.admit(target, written, Access::write)) return instruction.skip(target);
  instruction.store(target, as_set({written}), *result, {.dropped = divide_up(dropped, 8)});
}

void check_select_scratch(Instruction& instruction) {
  const std::int64_t used = unallocated(instruction.core).begin;
  if (used <= kUbBytes - kSelectScratchBytes || used > kUbBytes) return;
  // Many a kernel takes all of UB as one buffer, and keeps nothing at its top.
  bool holds_data = false;
  instruction.core.ub.history.visit({kUbBytes - kSelectScratchBytes, kUbBytes},
                                    [&](Range, const History& history) { holds_data |= history.write.epoch != 0; });
  if (!holds_data) return;
  instruction.remark(check::kCapacity, {}, [&] {
    return Wording{.message = fmt::format("Select needs 8 KiB of UB left free, and {} bytes are", kUbBytes - used),
                   .label = "uses the top 8 KiB of UB as scratch space",
                   .fix = "keep all buffers together within 184 KiB"};
  });
}

std::optional<Values> load_bytes(Instruction& instruction, Local place, std::int64_t bytes) {
  place.dtype = DType::u8;
  return load_source(instruction, Lanes::contiguous(bytes, kRepeatBytes), {{place}});
}

void select(VectorCall& call) {
  Instruction& instruction = call.instruction;
  const bool same_bits = static_cast<abi::SelectMode>(call.option) == abi::SelectMode::VSEL_CMPMASK_SPR;
  const bool from_register = call.operands.size() == 3;
  const auto lanes = call.lanes(call.dtype(0));
  if (!lanes || lanes->numbers().empty()) return;
  if (!same_bits) check_select_scratch(instruction);
  const std::int64_t end = lanes->numbers().back().end;
  const auto bits = from_register ? read_compare_mask(instruction)
                                  : load_bytes(instruction, call.operands[3].operand.place,
                                               divide_up(same_bits ? std::min(end, lanes->per_repeat()) : end, 8));
  if (!bits) return instruction.skip(call.target().place);
  select_lanes(instruction, *lanes, call.target(), *bits, same_bits, call.operands[1], call.operands[2]);
}

void get_compare_mask(VectorCall& call) {
  const Values compare_mask = read_compare_mask(call.instruction);
  const Local& target = call.target().place;
  const Range written{target.address, target.address + compare_mask.count()};
  if (!call.instruction.admit(target, written, Access::write)) return;
  call.instruction.store(target, {written}, compare_mask);
}

void set_compare_mask(VectorCall& call) {
  const std::int64_t count = std::ssize(call.instruction.core.registers.compare_mask);
  if (const auto bytes = load_bytes(call.instruction, call.target().place, count))
    write_compare_mask(call.instruction, *bytes);
}

constexpr Types kComparable{DType::f16, DType::f32, DType::i32};

constexpr VectorFunction kElementwiseFunctions[] = {
    {"Abs", kFloats, plain<Op::abs>},
    {"Exp", kFloats, plain<Op::exp>},
    {"Ln", kFloats, plain<Op::log>},
    {"Sqrt", kFloats, plain<Op::sqrt>},
    {"Rsqrt", kFloats, approximated<Op::rsqrt>},
    {"Reciprocal", kFloats, approximated<Op::reciprocal>},
    {"Relu", kComparable, plain<Op::relu>},
    {"LeakyRelu", kFloats, plain<Op::leaky_relu>},
    {"Add", kNumbers, plain<Op::add>},
    {"Adds", kNumbers, plain<Op::add>},
    {"Sub", kNumbers, plain<Op::sub>},
    {"Mul", kNumbers, plain<Op::mul>},
    {"Muls", kNumbers, plain<Op::mul>},
    {"Div", kFloats, plain<Op::div>},
    {"Max", kNumbers, plain<Op::max>},
    {"Maxs", kNumbers, plain<Op::max>},
    {"Min", kNumbers, plain<Op::min>},
    {"Mins", kNumbers, plain<Op::min>},
    {"AddRelu", {DType::f16, DType::f32, DType::i16}, plain<Op::add, true>},
    {"SubRelu", {DType::f16, DType::f32, DType::i16}, plain<Op::sub, true>},
    {"Not", kShorts, plain<Op::bit_not>},
    {"And", kIntegers, bitwise<Op::bit_and>},
    {"Or", kIntegers, bitwise<Op::bit_or>},
    {"ShiftLeft", kIntegers, plain<Op::shift_left>},
    {"ShiftRight", kIntegers, shift_right},
    {"Axpy", kFloats, multiply_add<1, 2, 0>},
    {"MulAddDst", kFloats, multiply_add<1, 2, 0>},
    {"FusedMulAdd", kFloats, multiply_add<1, 0, 2>},
    {"FusedMulAddRelu", kFloats, multiply_add<1, 0, 2, true>},
    {"MulAddRelu", kFloats, multiply_add<1, 0, 2, true>},
    {"Duplicate", kMovable, fill},
    {"Copy", kMovable, copy},
    {"CreateVecIndex", kNumbers, count_up},
    {"Compare", kComparable, compare},
    {"CompareScalar", kComparable, compare},
    {"Compares", kComparable, compare},
    {"Select", kFloats, select},
    {"GetCmpMask", kAnyType, get_compare_mask},
    {"SetCmpMask", kAnyType, set_compare_mask},
};

}  // namespace

std::span<const VectorFunction> elementwise_functions() { return kElementwiseFunctions; }

}  // namespace tileprobe
