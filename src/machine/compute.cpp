#include "machine/compute.h"

#include <cmath>
#include <cstring>

#include "machine/scalar_flow.h"
#include "ops/approximation.h"

namespace tileprobe {
namespace {

using Kind = Origin::Kind;

/// Gives those of some results that are not finite their operands' taint, or else one of their own.
void mark_nonfinite(Instruction& instruction, std::span<const Values> operands, Range run, Taint taint,
                    Values& result) {
  for (std::int64_t i = run.begin; i < run.end; ++i) {
    if (std::isfinite(result.at(i))) continue;
    std::array<double, 3> numbers{};
    for (std::size_t k = 0; taint == kClean && k < operands.size(); ++k) numbers.at(k) = operands[k].at(i);
    result.set_taint(i, taint != kClean ? taint
                                        : birth(instruction, std::span(numbers).first(operands.size()), result.at(i),
                                                result.dtype()));
  }
}

void propagate(Instruction& instruction, std::span<const Values> operands, Values& result) {
  const bool is_finite = !is_float(result.dtype()) || all_finite(result.dtype(), result.data(), result.count());
  const Origins& origins = instruction.origins();
  std::array<std::int64_t, 3> ends{};  // Of each operand's run of equal taint.
  for (Range run; (run.begin = run.end) < result.count();) {
    Taint taint = kClean;
    run.end = result.count();
    for (std::size_t k = 0; k < operands.size(); ++k) {
      if (ends.at(k) == run.begin) ends[k] = operands[k].end_of_taint(run.begin, result.count());
      run.end = std::min(run.end, ends[k]);
      taint = origins.worse(taint, operands[k].taint(run.begin));
    }
    if (origins[taint].kind > Kind::nonfinite) {
      result.set_taint(run, taint);
    } else if (!is_finite) {
      mark_nonfinite(instruction, operands, run, taint, result);
    }
  }
}

Values result_like(std::span<const Values> operands, DType dtype) {
  const auto tensor = std::ranges::find_if_not(operands, &Values::is_scalar);
  return tensor == operands.end() ? Values::scalar(dtype, 0) : Values(dtype, tensor->count());
}

Taint nonfinite_fold(Instruction& instruction, const Values& values, Range range, double result) {
  std::array<double, 1> culprit{values.at(range.begin)};
  for (std::int64_t i = range.begin; i < range.end; ++i) {
    if (instruction.origins()[values.taint(i)].kind == Kind::nonfinite) return values.taint(i);
    if (!std::isnan(culprit[0]) && !(std::abs(values.at(i)) <= std::abs(culprit[0]))) culprit[0] = values.at(i);
  }
  return birth(instruction, culprit, result, values.dtype());
}

Values tainted_scalar(Instruction& instruction, DType dtype, std::uint64_t pattern) {
  const Core& core = instruction.core;
  if (is_float(dtype) && is_unset_pattern(&pattern, byte_size(dtype))) {
    const Origin origin{
        .kind = Kind::unset_variable, .maker = instruction.site, .reader = instruction.site, .core = core.id};
    if (core.machine.garbage_word() != core.machine.poison) pattern = core.machine.garbage_word();
    return Values::scalar(dtype, pattern, instruction.origins().add(origin));
  }
  // Minus infinity is a common constant, and is traced to an earlier birth only if that gave the same.
  const double value = load(dtype, &pattern);
  const bool may_be_born =
      !std::isfinite(value) && (!(value < 0) || instruction.origins()[core.scalar_nonfinite].result < 0);
  return Values::scalar(dtype, pattern, may_be_born ? core.scalar_nonfinite : kClean);
}

Values map_op(Instruction& instruction, Op op, std::span<const Values> operands, bool is_approximate) {
  const DType dtype = operands.front().dtype();
  const Overflow overflow = overflow_for(instruction, dtype);
  Values result = result_like(operands, dtype);
  std::array<Input, 3> inputs{};
  std::ranges::transform(operands, inputs.begin(), &Values::input);
  apply(op, dtype, result.mutable_data(), std::span(inputs).first(operands.size()), result.count(), overflow);
  if (is_approximate) approximate(dtype, result.mutable_data(), result.count(), overflow);
  propagate(instruction, operands, result);
  if (instruction.recorder) {
    instruction.recorder->computed(
        {.kind = flow::Kind::map, .op = op, .overflow = overflow, .is_approximate = is_approximate}, operands, result);
  }
  return result;
}

}  // namespace

Taint birth(Instruction& instruction, std::span<const double> operands, double result, DType dtype) {
  const auto any = [&](auto test) { return std::ranges::any_of(operands, test); };
  if (any([](double x) { return std::isnan(x); })) return kClean;
  if (std::isinf(result) && any([](double x) { return std::isinf(x); })) return kClean;
  if (instruction.core.scalar_consequence != kClean) return instruction.core.scalar_consequence;
  const bool is_pole = operands.size() <= 2 && !operands.empty() && operands.back() == 0;
  Origin origin{.kind = Kind::nonfinite,
                .maker = instruction.site,
                .core = instruction.core.id,
                .cause = std::isnan(result) || is_pole ? Cause::domain : Cause::overflow,
                .operand_count = static_cast<std::uint8_t>(operands.size()),
                .result = result,
                .largest = largest(dtype)};
  std::ranges::copy(operands, origin.operands.begin());
  return instruction.origins().add(origin);
}

// The saturation mode holds for the 16-bit floats alone.
Overflow overflow_for(const Instruction& instruction, DType dtype) {
  return dtype == DType::f16 || dtype == DType::bf16 ? instruction.core.registers.overflow : Overflow::standard;
}

Values compute(Instruction& instruction, Op op, std::span<const Values> operands) {
  return map_op(instruction, op, operands, false);
}

Values estimate(Instruction& instruction, Op op, std::span<const Values> operands) {
  instruction.core.machine.trace.approximates = true;
  return map_op(instruction, op, operands, true);
}

Values convert(Instruction& instruction, const Values& values, DType to, Round round) {
  Values result = result_like({&values, 1}, to);
  const bool is_whole = to == values.dtype();
  const bool wraps = !is_float(to) && instruction.core.registers.casts_wrap;
  const Overflow overflow = wraps ? Overflow::wrap : overflow_for(instruction, to);
  if (is_whole) {
    round_to_whole(to, result.mutable_data(), values.data(), result.count(), round);
  } else {
    cast(to, result.mutable_data(), values.dtype(), values.data(), result.count(), {round, overflow});
  }
  propagate(instruction, {&values, 1}, result);
  if (instruction.recorder) {
    instruction.recorder->computed(
        {.kind = is_whole ? flow::Kind::whole : flow::Kind::cast, .round = round, .overflow = overflow}, {&values, 1},
        result);
  }
  return result;
}

Values reinterpreted(const Values& values, DType dtype) {
  const std::int64_t bytes = byte_size(values.dtype(), values.count());
  Values result(dtype, elements_in(dtype, {0, bytes}).end);
  std::memset(result.mutable_data(), 0, byte_size(dtype, result.count()));
  std::memcpy(result.mutable_data(), values.data(), bytes);
  if (values.has_ids()) result.ids() = values.ids();
  for (std::int64_t i = 0; !values.is_clean() && i < values.count(); ++i) {
    const Range own{i * bits(values.dtype()) / 8, byte_size(values.dtype(), i + 1)};
    if (values.taint(i) != kClean) result.set_taint(elements_in(dtype, own), values.taint(i));
  }
  return result;
}

Values scalar_operand(Instruction& instruction, DType dtype, std::uint64_t pattern, bool is_second) {
  Values scalar = tainted_scalar(instruction, dtype, pattern);
  if (instruction.core.scalars)
    instruction.core.scalars->use(instruction.site, instruction.recorder.get(), scalar, is_second);
  return scalar;
}

std::int64_t fold(Instruction& instruction, Reduction reduction, Order order, const Values& values, Range range,
                  Values& result, std::int64_t index) {
  const DType dtype = values.dtype();
  Origins& origins = instruction.origins();
  const auto fold_into = [&](void* out, const std::byte* from) {
    return static_cast<std::int64_t>(
        reduce(reduction, order, dtype, out, from, range.size(), overflow_for(instruction, dtype)));
  };
  std::int64_t winner = fold_into(result.mutable_data(index), values.data(range.begin));

  Taint garbage = kClean;
  Taint other = kClean;
  std::int64_t garbage_count = 0;
  for (std::int64_t i = range.begin, end = 0; !values.is_clean() && i < range.end; i = end) {
    end = values.end_of_taint(i, range.end);
    const bool separable = is_separable(origins[values.taint(i)]);
    Taint& worst = separable ? garbage : other;
    worst = origins.worse(worst, values.taint(i));
    garbage_count += separable ? end - i : 0;
  }
  if (garbage_count > 0 && garbage_count < range.size()) {
    // A small experiment on the spot: the same fold over the sound values alone.
    Values sound(dtype, range.size());
    sound.assign(0, values, range.begin, range.size());
    for (std::int64_t i = 0; i < range.size(); ++i) {
      if (is_separable(origins[sound.taint(i)])) store(dtype, sound.mutable_data(), i, identity(reduction));
    }
    std::uint64_t sound_result = 0;
    const std::int64_t sound_winner = fold_into(&sound_result, sound.data());
    const bool changes_nothing = load(dtype, &sound_result) == result.at(index) && sound_winner == winner;
    if (instruction.core.machine.options.intervention.sound_reductions) {
      std::memcpy(result.mutable_data(index), &sound_result, byte_size(dtype));
      winner = sound_winner;
      garbage = kClean;
    } else if (changes_nothing && !origins[garbage].is_undefined()) {
      garbage = kClean;
    } else {
      Origin mixed = origins[garbage];
      mixed.mixer = instruction.site;
      garbage = origins.add(mixed);
    }
  }
  Taint taint = origins.worse(other, garbage);
  if (origins[taint].kind <= Kind::nonfinite) {
    taint = std::isfinite(result.at(index)) ? kClean : nonfinite_fold(instruction, values, range, result.at(index));
  }
  result.set_taint(index, taint);
  return winner;
}

}  // namespace tileprobe
