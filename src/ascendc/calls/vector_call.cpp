#include "ascendc/calls/vector_call.h"

#include <unordered_map>

#include "base/error.h"

namespace tileprobe {
namespace {

const VectorFunction& find_function(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const VectorFunction*> functions;
    for (const auto table : {elementwise_functions(), cast_functions(), reduce_functions(), rearrange_functions()}) {
      for (const VectorFunction& function : table) functions[function.name] = &function;
    }
    return functions;
  }();
  const auto found = kByName.find(name);
  invariant(found != kByName.end(), "a header names a vector function that has no row");
  return *found->second;
}

void report_no_instruction(Instruction& instruction, std::string_view what, std::string_view remedy) {
  instruction.fault(check::kMissingType, {}, [&] {
    return Wording{.message = fmt::format("this chip has no {}", what),
                   .label = "does not compile, or emits no instruction",
                   .fix = std::string(remedy)};
  });
}

}  // namespace

void report_missing_type(Instruction& instruction, std::string_view function, Types types, DType dtype) {
  std::string known;
  for (const DType other : all_dtypes()) {
    if (types.has(other)) known += fmt::format("{}{}", known.empty() ? "" : ", ", name(other));
  }
  report_no_instruction(instruction, fmt::format("{} on {}", function, name(dtype)),
                        fmt::format("cast to one of {} first", known));
}

bool check_count(Instruction& instruction, std::int64_t count) {
  if (count >= 0 && count <= Core::kLargestUb) return true;
  report_impossible_length(instruction, count, "elements");
  return false;
}

std::int64_t VectorCall::repeats(std::int64_t most) {
  const Mask& mask = instruction.core.registers.mask;
  const std::int64_t count = mask.counts ? 0 : fit(instruction, "number of repeats", selection.repeats, most);
  for (Source& source : operands) {
    Strided& operand = source.operand;
    operand.block_stride = fit(instruction, "block stride", operand.block_stride, UINT16_MAX);
    if (count > 1 || mask.counts)
      operand.repeat_stride = fit(instruction, "repeat stride", operand.repeat_stride, max_repeat_stride);
  }
  return count;
}

std::optional<Lanes> VectorCall::lanes(DType widest, std::int64_t most_repeats) {
  using Form = abi::Selection::Form;
  Registers& registers = instruction.core.registers;
  Mask& mask = registers.mask;
  const std::int64_t per_repeat = std::min<std::int64_t>(element_count(widest, kRepeatBytes), 128);
  const auto number = static_cast<std::int32_t>(selection.low);
  std::optional<Lanes> chosen;
  if (selection.form == Form::count) {
    // The count form sets the mask for itself, and restores the default.
    mask = {};
    registers.mask_site = kNoSite;
    if (check_count(instruction, number)) chosen = Lanes::contiguous(number, per_repeat);
  } else {
    if (selection.form == Form::lane_bits || (selection.form == Form::first_lanes && mask.counts)) {
      mask.bits = {selection.low, selection.high};
    } else if (selection.form == Form::first_lanes) {
      if (number < 0 || number > per_repeat) {
        instruction.fault(check::kPrecondition, {}, [&] {
          return Wording{
              .message = fmt::format("{} is given a mask of {} lanes, and a repeat of {} has {}", instruction.call(),
                                     number, name(widest), per_repeat),
              .label = "selects lanes that do not exist",
              .fix = "the mask counts the elements of one repeat of 256 bytes; use more repeats for more elements"};
        });
      }
      mask.bits = Mask::first(number);
    }
    if (!mask.counts || check_count(instruction, static_cast<std::int64_t>(mask.bits[0]))) {
      chosen = Lanes::masked(mask, repeats(most_repeats), per_repeat);
    }
  }
  if (!chosen || (chosen->numbers().empty() && instruction.is_spoiled())) instruction.skip(target().place);
  return chosen;
}

void VectorCall::report_missing(std::string_view what, std::string_view remedy) {
  report_no_instruction(instruction, what, remedy);
  instruction.skip(target().place);
}

std::uint64_t abi::tileprobe_vector(const char* name, const Selection& selection, const Operand* operands, int count,
                                    std::int64_t option) {
  const Call call(name);
  if (call.core.is_cube) return 0;
  std::array<Source, 4> sources;
  for (int i = 0; i < count; ++i) {
    sources.at(i).operand = {operand_of(operands[i].place), operands[i].block_stride, operands[i].repeat_stride};
    if (operands[i].is_scalar) sources.at(i).scalar = operands[i].scalar;
  }
  Instruction instruction(call.core, call.site, Pipe::v);
  for (int i = 1; i < count; ++i) {
    if (!operands[i].is_scalar) instruction.depends_on(sources.at(i).operand.place);
  }
  VectorCall vector{instruction, selection, std::span(sources).first(count), option};
  const VectorFunction& function = find_function(name);
  const DType dtype = vector.dtype(count > 1 ? 1 : 0);
  if (function.types.has(dtype)) {
    function.run(vector);
  } else {
    report_missing_type(instruction, function.name, function.types, dtype);
    instruction.skip(vector.target().place);
  }
  return vector.result;
}

}  // namespace tileprobe
