// Cast and the calls that end in one: the pairs of types that the chip converts between, and the modes of each.
#include <fmt/core.h>

#include <bit>

#include "ascendc/calls/arithmetic.h"
#include "ascendc/calls/vector_call.h"
#include "machine/compute.h"

namespace tileprobe {
namespace {

using abi::RoundMode;

struct Mode {
  std::string_view name;
  Round round;
};

// In the order of RoundMode.
constexpr Mode kModes[] = {
    {"CAST_NONE", Round::nearest_even}, {"CAST_RINT", Round::nearest_even},  {"CAST_FLOOR", Round::down},
    {"CAST_CEIL", Round::up},           {"CAST_ROUND", Round::nearest_away}, {"CAST_TRUNC", Round::toward_zero},
    {"CAST_ODD", Round::odd},
};

constexpr unsigned kNone = 1U << static_cast<unsigned>(RoundMode::CAST_NONE);
constexpr unsigned kOdd = 1U << static_cast<unsigned>(RoundMode::CAST_ODD);
constexpr unsigned kFive = kOdd - 1 - kNone;

struct Pairs {
  Types from;
  Types to;
  unsigned modes;
};

constexpr Pairs kPairs[] = {
    {{DType::f32}, {DType::f16}, kFive | kNone | kOdd},
    {{DType::f32}, {DType::bf16, DType::i16, DType::i32, DType::i64, DType::f32}, kFive},
    {{DType::f16}, {DType::i8, DType::u8, DType::i4}, kFive | kNone},
    {{DType::f16}, {DType::i16, DType::i32}, kFive},
    {{DType::bf16}, {DType::i32}, kFive},
    {{DType::f16, DType::bf16, DType::i16}, {DType::f32}, kNone},
    {{DType::i8, DType::u8, DType::i4}, {DType::f16}, kNone},
    {{DType::i16}, {DType::f16}, kFive | kNone},
    {{DType::i32}, {DType::f32}, kFive | kNone},
    {{DType::i64}, {DType::f32}, kFive},
    {{DType::i32}, {DType::i16, DType::i64}, kNone},
    {{DType::i64}, {DType::i32}, kNone},
    {{DType::i32}, {DType::f16}, kFive | kNone | kOdd},
};

unsigned modes_of(DType from, DType to) {
  const auto* found =
      std::ranges::find_if(kPairs, [&](const Pairs& pairs) { return pairs.from.has(from) && pairs.to.has(to); });
  return found == std::end(kPairs) ? 0 : found->modes;
}

std::string remedy(DType from, DType to) {
  if (const unsigned modes = modes_of(from, to); modes != 0) {
    const bool to_whole = modes != kNone && is_float(from) && !is_float(to);
    return fmt::format("use {}", to_whole ? "CAST_TRUNC to convert as PyTorch does, or CAST_RINT to round"
                                          : kModes[std::countr_zero(modes)].name);
  }
  for (const DType via : {DType::f32, DType::f16, DType::i32}) {
    if (modes_of(from, via) != 0 && modes_of(via, to) != 0) return fmt::format("cast to {} first", name(via));
  }
  return "take several steps through fp16 and fp32";
}

/// From int32 to fp16 the chip always scales.
Values dequantise(Instruction& instruction, const Values& values) {
  const auto& scale = instruction.core.registers.dequant_scale;
  if (!scale) {
    instruction.fault(check::kPrecondition, {}, [&] {
      return Wording{.message = fmt::format("{} from int32 to fp16 multiplies by a scale that nothing has set",
                                            instruction.call()),
                     .label = "uses whatever the register holds",
                     .fix = "call SetDeqScale(half(1.0)) first"};
    });
  }
  const Values factors[] = {
      convert(instruction, values, DType::f64),
      scale ? convert(instruction, *scale, DType::f64) : Values::scalar(DType::f64, std::bit_cast<std::uint64_t>(1.0))};
  return convert(instruction, compute(instruction, Op::mul, factors), DType::f16);
}

void run_cast(VectorCall& call) {
  const DType to = call.dtype(0);
  const DType from = call.dtype(1);
  const auto index = static_cast<std::size_t>(call.option) % std::size(kModes);
  const unsigned modes = modes_of(from, to);
  if ((modes >> index & 1) == 0) {
    const std::string pair = fmt::format("Cast from {} to {}", name(from), name(to));
    return call.report_missing(modes == 0 ? pair : fmt::format("{} with {}", pair, kModes[index].name),
                               remedy(from, to));
  }
  const auto lanes = call.lanes(bits(from) > bits(to) ? from : to);
  if (!lanes) return;
  map_lanes(call.instruction, *lanes, call.target(), call.operands.subspan(1),
            [&](std::span<Values> values, const Lanes&) {
              if (from == DType::i32 && to == DType::f16) return dequantise(call.instruction, values[0]);
              return convert(call.instruction, values[0], to, kModes[index].round);
            });
}

/// `kOp`, then Relu unless it is a product, then a cast.
template <Op kOp>
void compute_and_cast(VectorCall& call) {
  Instruction& instruction = call.instruction;
  const DType to = call.dtype(0);
  const DType from = call.dtype(1);
  const bool exists = bits(from) == 32 ? to == DType::f16 : to == DType::i8 || (kOp == Op::mul && to == DType::u8);
  if (!exists) {
    return call.report_missing(fmt::format("{} from {} to {}", instruction.call(), name(from), name(to)),
                               "compute first, and Cast in a call of its own");
  }
  const auto lanes = call.lanes(from);
  if (!lanes) return;
  map_lanes(instruction, *lanes, call.target(), call.operands.subspan(1), [&](std::span<Values> values, const Lanes&) {
    Values result = compute(instruction, kOp, values);
    if (kOp != Op::mul && from != DType::i32) result = compute(instruction, Op::relu, {&result, 1});
    if (from != DType::i32) return convert(instruction, result, to);
    // The scale may be negative, so here Relu comes last.
    result = dequantise(instruction, result);
    return compute(instruction, Op::relu, {&result, 1});
  });
}

constexpr VectorFunction kFunctions[] = {
    {"Cast", kAnyType, run_cast},
    {"AddReluCast", {DType::f16, DType::f32, DType::i16}, compute_and_cast<Op::add>},
    {"SubReluCast", {DType::f16, DType::f32, DType::i16}, compute_and_cast<Op::sub>},
    {"MulCast", {DType::f16}, compute_and_cast<Op::mul>},
    {"AddDeqRelu", {DType::i32}, compute_and_cast<Op::add>},
};

}  // namespace

std::span<const VectorFunction> cast_functions() { return kFunctions; }

std::uint64_t abi::tileprobe_cast_scalar(Type from, Type to, RoundMode mode, std::uint64_t value) {
  std::uint64_t result = 0;
  const Round round = kModes[static_cast<std::size_t>(mode) % std::size(kModes)].round;
  cast(dtype_of(to), &result, dtype_of(from), &value, 1, {round});
  follow_conversion(__builtin_frame_address(0), dtype_of(from), load(dtype_of(from), &value), dtype_of(to), round);
  return result;
}

}  // namespace tileprobe
