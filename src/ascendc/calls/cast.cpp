// Cast: the pairs of types that the chip converts between, and the modes of each.
#include <fmt/core.h>

#include <bit>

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
    instruction.fault(check::kPrecondition, {}, [] {
      return Wording{.message = "Cast from int32 to fp16 multiplies by a scale that nothing has set",
                     .label = "uses whatever the register holds",
                     .fix = "call SetDeqScale(half(1.0)) first"};
    });
  }
  const Values factors[] = {convert(instruction, values, DType::f64),
                            Values::scalar(DType::f64, std::bit_cast<std::uint64_t>(scale.value_or(1)))};
  return convert(instruction, compute(instruction, Op::mul, factors), DType::f16);
}

}  // namespace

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

}  // namespace tileprobe
