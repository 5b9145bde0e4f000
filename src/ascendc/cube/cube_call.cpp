#include "ascendc/cube/cube_call.h"

#include <fmt/core.h>

namespace tileprobe {
namespace {

void shift(Ranges& footprint, std::int64_t by) {
  for (Range& range : footprint) range = {range.begin + by, range.end + by};
}

std::int64_t alignment_of(const Instruction& instruction, const Local& operand, std::int64_t asked) {
  return asked != 0 ? asked : facts(instruction.buffer(operand).space).alignment;
}

}  // namespace

CubeRegisters& cube_registers(Core& core) {
  if (!core.cube_registers) core.cube_registers = std::make_shared<CubeRegisters>();
  return *core.cube_registers;
}

bool is_on_cube(const Call& call) {
  if (call.core.machine.options.mix.cubes > 0) return call.core.is_cube;
  call.core.raise(check::kNoEffect, call.site, {}, [&] {
    return Wording{
        .message = fmt::format("{} needs a cube core, and this launch starts none", call.core.call(call.site)),
        .label = "does nothing on a vector core",
        .fix = "declare the kernel __cube__ or __mix__(1, 2), or give it such a KERNEL_TASK_TYPE_DEFAULT"};
  });
  return false;
}

Local sums_of(const Call& call, const abi::Local& tensor) {
  Local sums = operand_of(tensor);
  if (sums.buffer != kNoBuffer) return sums;
  const SpaceFacts& l0c = facts(Space::l0c);
  sums.address += l0c.base;
  sums.buffer = place_buffer(call.core, call.site, l0c.range(), Buffer::State::declared, Space::l0c);
  call.core.raise(check::kStrayAddress, call.site, call.core.layout.buffers[sums.buffer].subject(), [&] {
    return Wording{.message = fmt::format("{} uses a LocalTensor that has no memory", call.core.call(call.site)),
                   .label = "gets a tensor that nothing was assigned to, and works only if its address happens to be 0",
                   .fix = "assign it a buffer in L0C first"};
  });
  return sums;
}

void break_rule(Instruction& instruction, const Check& check, std::string message, std::string fix) {
  instruction.fault(check, {}, [&] {
    return Wording{.message = fmt::format("{} {}", instruction.call(), message),
                   .label = "breaks a documented precondition",
                   .fix = std::move(fix)};
  });
}

bool check_space(Instruction& instruction, const Local& operand, std::string_view role,
                 std::initializer_list<Space> spaces) {
  const Space space = instruction.buffer(operand).space;
  // A tensor that has no memory is for `admit` to report.
  if (operand.buffer <= kVoidBuffer || std::ranges::count(spaces, space) > 0) return true;
  std::string wanted;
  for (const Space each : spaces) wanted += fmt::format("{}{}", wanted.empty() ? "" : " or ", facts(each).name);
  break_rule(instruction, check::kPrecondition,
             fmt::format("{} {}, and is given a tensor in {}", role, wanted, facts(space).name),
             "check the order of the arguments, and the positions: A1, B1 and C1 are L1, A2 is L0A, B2 is L0B, CO1 is "
             "L0C, and C2 is the bias table");
  return false;
}

bool check_size(Instruction& instruction, std::int64_t bytes) {
  if (bytes <= facts(Space::l1).most_bytes) return true;
  break_rule(instruction, check::kImpossibleLength, fmt::format("would move {} bytes", bytes),
             "work in tiles that fit the core's memories");
  return false;
}

void append_strided(Ranges& footprint, std::int64_t start, std::int64_t count, std::int64_t bytes,
                    std::int64_t stride) {
  if (stride == bytes) return append(footprint, {start, start + count * bytes});
  for (std::int64_t i = 0; i < count; ++i) append(footprint, {start + i * stride, start + i * stride + bytes});
}

std::optional<Values> read_local(Instruction& instruction, const Local& source, Ranges footprint,
                                 std::int64_t alignment) {
  shift(footprint, source.address);
  if (!instruction.admit(source, extent(footprint), Access::read, alignment_of(instruction, source, alignment)))
    return std::nullopt;
  return instruction.load(source, footprint);
}

std::optional<Values> read_either(Instruction& instruction, abi::Either source, DType dtype, const Ranges& footprint) {
  if (source.local != nullptr) {
    const Local local = operand_of(*source.local);
    return read_local(instruction, {local.address, local.buffer, dtype}, footprint);
  }
  const Global global = operand_of(*source.global);
  Region* region = instruction.admit(global, footprint, Access::read);
  if (region == nullptr) return std::nullopt;
  region->viewed_as = dtype;
  Ranges offsets = footprint;
  shift(offsets, global.address - region->data);
  return instruction.load(*region, dtype, offsets);
}

void write_local(Instruction& instruction, const Local& target, Ranges footprint, const Values& values,
                 PrecedingWrite how, std::int64_t alignment) {
  shift(footprint, target.address);
  if (footprint.size() > 1 && total_size(as_set(footprint)) != total_size(footprint)) {
    break_rule(instruction, check::kPrecondition, "writes some bytes of its destination twice, in no defined order",
               "check the destination's strides: each must be at least as long as what it steps over");
  }
  if (!instruction.admit(target, extent(footprint), Access::write, alignment_of(instruction, target, alignment)))
    return instruction.skip(target);
  instruction.store(target, footprint, values, how);
}

void abi::tileprobe_set_cube_register(const char* name, CubeRegister which, std::uint64_t value) {
  const Call call(name);
  CubeRegisters& registers = cube_registers(call.core);
  switch (which) {
    case CubeRegister::hf32:
      registers.hf32 = value != 0;
      break;
    case CubeRegister::hf32_ties_away:
      registers.hf32_ties_away = value != 0;
      break;
    case CubeRegister::pad_value:
      registers.pad_value = value;
      break;
    case CubeRegister::boundary:
      registers.boundary = static_cast<std::int64_t>(value);
      break;
    case CubeRegister::factor:
      registers.factor = value;
      break;
    case CubeRegister::matrices:
      registers.matrices = value;
      break;
  }
}

void abi::tileprobe_set_feature_map(const FeatureMap& map, bool is_right) {
  cube_registers(Call("SetFmatrix").core).feature_maps[is_right ? 1 : 0] = map;
}

void abi::tileprobe_set_load_repeat(const AscendC::LoadDataRepeatParam& repeat) {
  cube_registers(Call("SetLoadDataRepeat").core).repeat = repeat;
}

void abi::tileprobe_set_factors(const Local& factors, bool clears_unit_flags) {
  const Call call("SetFixPipeConfig");
  CubeRegisters& registers = cube_registers(call.core);
  registers.factors = operand_of(factors);
  if (clears_unit_flags) registers.unit_flags.clear();
}

}  // namespace tileprobe
