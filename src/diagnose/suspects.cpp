#include "diagnose/suspects.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace tileprobe {
namespace {

constexpr std::size_t kMostSuspects = 4;

using Test = bool (*)(const Comparison&, const Pattern&);

bool always(const Comparison& /*comparison*/, const Pattern& /*pattern*/) { return true; }
bool has_nan(const Comparison& c, const Pattern& /*pattern*/) { return c.actual_values.nans > c.golden_values.nans; }
bool has_infinity(const Comparison& c, const Pattern& /*pattern*/) {
  return c.actual_values.infinities > c.golden_values.infinities;
}
bool golden_is_worse(const Comparison& c, const Pattern& /*pattern*/) {
  return c.golden_values.nans + c.golden_values.infinities > c.actual_values.nans + c.actual_values.infinities;
}
bool in_part(const Comparison& c, const Pattern& /*pattern*/) { return 2 * c.mismatches <= c.count; }
bool mostly(const Comparison& c, const Pattern& pattern) { return !in_part(c, pattern); }
bool all_zero(const Comparison& c, const Pattern& /*pattern*/) { return c.actual_values.zeros == c.count; }
bool is_half(const Comparison& c, const Pattern& /*pattern*/) { return c.actual_dtype == DType::f16; }
bool is_integer(const Comparison& c, const Pattern& /*pattern*/) { return !is_float(c.actual_dtype); }
bool is_narrow(const Comparison& c, const Pattern& /*pattern*/) {
  return is_float(c.actual_dtype) && bits(c.actual_dtype) <= 16;
}
bool narrower_than_output(const Comparison& c, const Pattern& pattern) {
  return pattern.precision != coarser(c.actual_dtype, c.golden_dtype);
}
bool is_float_rounding(const Comparison& c, const Pattern& pattern) {
  return !is_integer(c, pattern) && !narrower_than_output(c, pattern);
}
bool tight_tolerance(const Comparison& c, const Pattern& pattern) {
  return is_float_rounding(c, pattern) && c.tolerance.rtol < default_tolerance(c.actual_dtype, c.golden_dtype).rtol;
}
bool ends_off_a_block(const Comparison& c, const Pattern& pattern) {
  return pattern.end * bits(c.actual_dtype) % 256 != 0;
}
bool whole_factor(const Comparison& /*comparison*/, const Pattern& pattern) {
  return pattern.factor >= 1.9 && std::abs(pattern.factor - std::round(pattern.factor)) < 0.01;
}
bool nearly_parallel(const Comparison& c, const Pattern& pattern) { return mostly(c, pattern) && c.cosine > 0.999; }

struct Symptom {
  PatternKind kind;
  Test applies;
  Cause cause;
  const char* seen;
  const char* check;
  const char* check_in_pypto = nullptr;  ///< Where `check` is in the words of Ascend C.
};

// In PyPTO these are the compiler's business.
constexpr Cause kOnlyInAscendC[] = {Cause::missing_sync, Cause::misaligned, Cause::stale_binary, Cause::core_overlap};

using enum PatternKind;

// For each pattern, the likeliest cause comes first.
constexpr auto kSymptoms = std::to_array<Symptom>({
    {nonfinite, golden_is_worse, Cause::wrong_golden, "the golden has NaNs or infinities that the output lacks",
     "Look for an overflow or a division by zero in the reference, and run it in fp64."},
    {nonfinite, has_infinity, Cause::overflow, "the output has infinities",
     "Look at Exp, squares and long sums; subtract the maximum before Exp, and remember that fp16 ends at 65504."},
    {nonfinite, has_nan, Cause::domain, "the output has NaNs",
     "See whether a divisor can be zero, or the argument of Ln, Sqrt or Rsqrt negative; an epsilon may be missing."},
    {nonfinite, has_nan, Cause::overflow, "a NaN is also what inf - inf and inf / inf give",
     "Look for an intermediate that leaves its type's range, such as Exp without the maximum subtracted."},
    {nonfinite, has_infinity, Cause::domain, "a division by zero, or Ln of zero, gives an infinity",
     "Guard the divisor or the argument with an epsilon."},
    {nonfinite, in_part, Cause::uninitialized, "memory that nothing wrote may read as NaN",
     "See that every element which reaches the output was loaded or set first, padding included."},

    {zeros, always, Cause::unwritten_output, "zeros are what fresh memory holds",
     "See that the copy out runs for every tile and core, from the output queue, to the right GM offset.",
     "See that every tile is assembled into the output, at its own offsets."},
    {zeros, all_zero, Cause::stale_binary, "an old or a wrong library may be loaded",
     "Remove the build folder, build again, and see which library the test loads."},
    {zeros, always, Cause::missing_sync, "a copy out that starts early carries an empty buffer",
     "Hand each tensor from one stage to the next with EnQue and DeQue, or with a SetFlag and WaitFlag pair."},
    {zeros, is_half, Cause::overflow, "fp16 turns values under 6e-8, and anything divided by an infinity, into zero",
     "Cast to fp32 for the intermediate steps."},
    {zeros, always, Cause::formula, "a factor, a mask or a selection may be zero where it should not be",
     "See where the zeros are, and which operand is zero there."},

    {tail, always, Cause::wrong_length, "only the end is wrong",
     "Give the last tile and the last core their own length, but step offsets by the full tile; DataCopyPad counts "
     "bytes, and vector calls count elements.",
     "Give the last tile a valid_shape with its own length, but step offsets by the full tile."},
    {tail, ends_off_a_block, Cause::misaligned, "the length is not a multiple of 32 bytes",
     "DataCopy moves whole 32-byte blocks only, so use DataCopyPad for the remainder."},
    {tail, always, Cause::unwritten_output, "the work may stop short of the end",
     "Add up the shares, and look for a division that drops its remainder.",
     "Look for a number of tiles that is rounded down."},
    {tail, always, Cause::padding, "a partial tile has padding",
     "See that masks and reductions leave the padding out, or fill it with a value that does no harm."},

    {periodic, always, Cause::wrong_offset, "the errors repeat",
     "If the period is a tile or a core's share, look at the offsets and strides of the copies, and at their units.",
     "If the period is a tile, look at the offsets of the views and the assembles."},
    {periodic, always, Cause::wrong_length, "the same part of every tile or repeat is wrong",
     "Hold each count, mask and repeat number against the tile; a period of 256 bytes is one vector repeat.",
     "Hold the shape and the valid_shape of each view against the step of its loop."},
    {periodic, always, Cause::missing_sync, "a buffer that is reused too early spoils every tile, or every other one",
     "Try PipeBarrier<PIPE_ALL> between the stages; if that cures it, restore the missing EnQue and DeQue."},

    {block, always, Cause::wrong_offset, "one range is wrong",
     "Divide its start by a core's share and by the tile length, and look at that core's GM offset.",
     "Divide its start by the tile length, and look at the offsets in that iteration."},
    {block, always, Cause::core_overlap, "the shares of two cores may overlap, or leave a gap",
     "Run on one core; if that passes, see that the shares add up to the whole exactly."},

    {shifted, always, Cause::wrong_offset, "the right values are in the wrong place",
     "Hold the shift against the tile length and the element size: an index into a GlobalTensor counts elements, "
     "not bytes.",
     "Hold the shift against the tile length: the offsets of views and assembles count elements, not tiles."},
    {shifted, always, Cause::missing_sync, "a shift of one or two tiles is what a stale buffer gives",
     "See that each stage waits for the one before it, through EnQue and DeQue."},

    {scaled, always, Cause::formula, "one factor is off",
     "Look for a scale, a sign or a divisor that is missing, doubled, or taken from the padded length."},
    {scaled, whole_factor, Cause::core_overlap, "a whole factor is what adding the same data several times gives",
     "With atomic adds, see that each part is added once, into memory that starts at zero."},

    {transposed, always, Cause::argument_mismatch, "the layouts differ",
     "See that the tensors are contiguous and in the order of axes that the kernel assumes."},
    {transposed, always, Cause::wrong_offset, "rows and columns have changed places",
     "Look for a row stride and a column stride that are swapped."},

    {rounding, tight_tolerance, Cause::tolerance, "the tolerance is tighter than the type's own rounding",
     "Compare with a tolerance that fits the type before you change the kernel."},
    {rounding, narrower_than_output, Cause::low_precision, "the errors are those of a narrower type",
     "Look for a buffer or a Cast to fp16 or bf16 on the way, in the kernel and in the reference."},
    {rounding, is_narrow, Cause::low_precision, "small errors gather in a narrow type",
     "Cast to fp32 once, compute and sum there, and cast back once."},
    {rounding, narrower_than_output, Cause::approximate_instruction, "some instructions are only approximate",
     "Replace Rsqrt or Reciprocal by Sqrt and Div, and see whether the errors shrink."},
    {rounding, is_narrow, Cause::round_mode, "a cast that rounds another way is off by one step",
     "PyTorch and NumPy round ties to even, which is CAST_RINT; CAST_ROUND rounds them away from zero."},
    {rounding, is_integer, Cause::round_mode, "the values are rounded the other way",
     "Match the Cast's mode to the reference: CAST_RINT for round(), CAST_TRUNC for a conversion of type.",
     "Match the cast's mode to the reference: CAST_RINT for round(); the default truncates."},
    {rounding, is_integer, Cause::tie_break, "a value at the edge of a step may fall on either side",
     "See whether the wrong elements were within a rounding error of a half before the cast."},
    {rounding, is_float_rounding, Cause::accumulation_order, "sums in another order differ in their last bits",
     "Compare both sides with an fp64 reference; if they are equally far from it, neither is wrong."},

    {scattered, nearly_parallel, Cause::low_precision, "most elements are a little off, and the cosine is near 1",
     "Hold intermediates in fp32, and see whether the same kernel passes on fp32 data."},
    {scattered, mostly, Cause::formula, "most elements are wrong",
     "Hold the kernel against the reference step by step: operands, signs, constants, order."},
    {scattered, always, Cause::missing_sync, "errors without order suggest data that is read before it has arrived",
     "Run twice and see whether the results differ. A PipeBarrier on one pipe does not order it against another: that "
     "takes EnQue and DeQue, or SetFlag and WaitFlag."},
    {scattered, mostly, Cause::wrong_offset, "an input may be read at the wrong place",
     "Try inputs that are all ones: if those pass, an offset or a stride is wrong."},
    {scattered, always, Cause::uninitialized, "leftovers in a buffer look like noise",
     "Set every accumulator and scratch buffer before its first use.",
     "Start every accumulator from pypto.full or pypto.zeros."},
    {scattered, in_part, Cause::formula, "only some values may take the faulty path",
     "See what the inputs of the wrong elements share: a sign, a size, a branch."},
});

}  // namespace

std::vector<Suspect> suspects_of(const Comparison& comparison, std::span<const Cause> ruled_out, Dialect dialect) {
  struct Ranked {
    std::size_t rank;
    const Symptom* symptom;
  };
  std::vector<Ranked> ranked;
  for (std::size_t i = 0; i < comparison.patterns.size(); ++i) {
    const Pattern& pattern = comparison.patterns[i];
    if (pattern.kind == scattered && i > 0) continue;  // It says only that nothing more is known.
    std::size_t rank = i;
    for (const Symptom& symptom : kSymptoms) {
      if (std::ranges::count(ruled_out, symptom.cause) > 0) continue;
      if (dialect == Dialect::pypto && std::ranges::count(kOnlyInAscendC, symptom.cause) > 0) continue;
      if (symptom.kind == pattern.kind && symptom.applies(comparison, pattern)) ranked.push_back({rank++, &symptom});
    }
  }
  std::ranges::stable_sort(ranked, {}, &Ranked::rank);

  std::vector<Suspect> suspects;
  for (const auto& [rank, symptom] : ranked) {
    if (suspects.size() == kMostSuspects || std::ranges::count(suspects, symptom->cause, &Suspect::cause) > 0) continue;
    const bool is_reworded = dialect == Dialect::pypto && symptom->check_in_pypto != nullptr;
    suspects.push_back({symptom->cause, symptom->seen, is_reworded ? symptom->check_in_pypto : symptom->check});
  }
  return suspects;
}

}  // namespace tileprobe
