// LoadData by whole fractals, LoadDataWithTranspose and Fill.
#include <fmt/core.h>

#include <cstring>

#include "ascendc/cube/cube_call.h"
#include "ascendc/cube/parameters.h"
#include "ascendc/cube/picks.h"
#include "machine/compute.h"

namespace tileprobe {
namespace {

/// So many fractals make a square: one above the other for narrow types, and side by side for 32 bits.
std::int64_t fractals_in_square(DType dtype) {
  const std::int64_t width = block_elements(dtype);
  return std::max(width / kFractalRows, kFractalRows / width);
}

Values transposed_squares(Instruction& instruction, const Values& squares) {
  const std::int64_t width = block_elements(squares.dtype()), fractal = kFractalRows * width;
  const std::int64_t fractals = fractals_in_square(squares.dtype());
  Picks picks;
  for (std::int64_t square = 0; square < squares.count(); square += fractals * fractal) {
    for (std::int64_t part = 0; part < fractals; ++part) {
      for (std::int64_t row = 0; row < kFractalRows; ++row) {
        const std::int64_t first = width >= kFractalRows ? part * kFractalRows + row
                                                         : row / width * fractal + part * width * width + row % width;
        picks.take(square + first, width, width);
      }
    }
  }
  return picks.from(instruction, squares);
}

/// Each repeat takes a square if it transposes, and else a fractal.
void load_fractals(Instruction& instruction, const Local& target, abi::Either source,
                   const AscendC::LoadData2dTransposeParams& params, bool transposes) {
  const std::int64_t fractals = transposes ? fractals_in_square(target.dtype) : 1, unit = fractals * kFractalBytes;
  const std::int64_t repeats = fit(instruction, "repeatTimes", params.repeatTimes, kMaxRepeats);
  if (repeats == 0) return instruction.is_spoiled() ? instruction.skip(target) : void();
  const auto field = [&](std::string_view name, std::int64_t value, bool matters) {
    return matters ? fit(instruction, name, value, UINT16_MAX) : 0;
  };
  const std::int64_t stride = field("srcStride", params.srcStride, repeats > 1) * (params.addrMode != 0 ? -1 : 1);
  const std::int64_t gap = field("dstGap", params.dstGap, repeats > 1);
  const std::int64_t inner_gap = field("dstFracGap", params.dstFracGap, fractals > 1);
  Ranges read, written;
  append_strided(read, field("startIndex", params.startIndex, true) * unit, repeats, unit, stride * unit);
  for (std::int64_t repeat = 0; repeat < repeats; ++repeat)
    append_strided(written, repeat * (1 + gap) * kFractalBytes, fractals, kFractalBytes,
                   (1 + inner_gap) * kFractalBytes);
  std::optional<Values> values = read_either(instruction, source, target.dtype, read);
  if (!values) return instruction.skip(target);
  if (transposes) values = transposed_squares(instruction, *values);
  write_local(instruction, target, written, *values);
}

template <typename Params>
Params with_steps_logged(const Parameters& log, Params params) {
  log.stride("startIndex", params.startIndex);
  log.length("repeatTimes", params.repeatTimes);
  if (params.repeatTimes > 1) {
    log.stride("srcStride", params.srcStride);
    log.stride("dstGap", params.dstGap);
  }
  return params;
}

bool check_path(Instruction& instruction, const Local& target, abi::Either source) {
  if (source.local == nullptr)
    return check_space(instruction, target, "loads into", {Space::l1, Space::l0a, Space::l0b});
  instruction.depends_on(operand_of(*source.local));
  return check_space(instruction, operand_of(*source.local), "loads from", {Space::l1}) &&
         check_space(instruction, target, "loads from L1 into", {Space::l0a, Space::l0b});
}

void load_sparse_indices(Instruction& instruction, const Local& target, const Local& indices,
                         const AscendC::LoadData2DParams& params) {
  constexpr std::int64_t kBytes = kFractalBytes / 4;
  const std::int64_t first = params.startIndex, count = params.repeatTimes;
  const auto values = read_local(instruction, indices, {{first * kBytes, (first + count) * kBytes}});
  for (std::int64_t i = 0; values && i < count; ++i) {
    std::memcpy(cube_registers(instruction.core).sparse_indices[target.address / kFractalBytes + i].data(),
                values->data() + i * kBytes, kBytes);
  }
}

}  // namespace

void abi::tileprobe_load_fractals(const char* name, const Local& target, Either source,
                                  const AscendC::LoadData2DParams& given, const Local* indices) {
  const Call call(name);
  if (!is_on_cube(call)) return;
  const Parameters log(call);
  AscendC::LoadData2DParams params = with_steps_logged(log, given);
  const auto to = operand_of(log.tensor("offset of its destination", target));
  Local from;
  if (source.local != nullptr) {
    log.option("ifTranspose", params.ifTranspose);
    source.local = &(from = log.tensor("offset of its source", *source.local));
  }
  Instruction instruction(call.core, call.site, source.local != nullptr ? Pipe::mte1 : Pipe::mte2);
  if (!check_path(instruction, to, source)) return instruction.skip(to);
  const bool transposes = params.ifTranspose && source.local != nullptr;
  if (transposes && bits(to.dtype) != 16) {
    break_rule(instruction, check::kPrecondition,
               fmt::format("transposes only types of 16 bits, and is given {}", tileprobe::name(to.dtype)),
               "use LoadDataWithTranspose");
    return instruction.skip(to);
  }
  load_fractals(instruction, to, source,
                {params.startIndex, params.repeatTimes, params.srcStride, params.dstGap, 0, params.addrMode},
                transposes);
  if (indices != nullptr && !instruction.is_spoiled())
    load_sparse_indices(instruction, to, operand_of(*indices), params);
}

void abi::tileprobe_load_transposed(const char* name, const Local& target, const Local& source,
                                    const AscendC::LoadData2dTransposeParams& given) {
  const Call call(name);
  if (!is_on_cube(call)) return;
  const Parameters log(call);
  AscendC::LoadData2dTransposeParams params = with_steps_logged(log, given);
  log.stride("dstFracGap", params.dstFracGap);
  const auto to = operand_of(log.tensor("offset of its destination", target));
  const Local from = log.tensor("offset of its source", source);
  Instruction instruction(call.core, call.site, Pipe::mte1);
  if (!check_path(instruction, to, {&from, nullptr})) return instruction.skip(to);
  load_fractals(instruction, to, {&from, nullptr}, params, true);
}

void abi::tileprobe_fill_cube(const char* name, const Local& target, std::int64_t repeats, std::int64_t length,
                              std::int64_t gap, std::uint64_t value) {
  const Call call(name);
  if (!is_on_cube(call)) return;
  const auto to = operand_of(target);
  const bool is_in_l1 = call.core.layout.buffers[to.buffer].space == Space::l1;
  Instruction instruction(call.core, call.site, is_in_l1 ? Pipe::mte2 : Pipe::mte1);
  const std::int64_t unit = is_in_l1 ? kBlockBytes : kFractalBytes;
  repeats = fit(instruction, "repeatTimes", repeats, INT16_MAX);
  const std::int64_t bytes = fit(instruction, "blockNum", length, INT16_MAX) * unit;
  if (repeats * bytes == 0) return;
  if (!check_space(instruction, to, "fills", {Space::l1, Space::l0a, Space::l0b}) ||
      !check_size(instruction, repeats * bytes)) {
    return instruction.skip(to);
  }
  Ranges written;
  append_strided(written, 0, repeats, bytes,
                 bytes + (repeats > 1 ? fit(instruction, "dstGap", gap, INT16_MAX) : 0) * unit);
  Picks picks;
  picks.take(0, element_count(to.dtype, repeats * bytes), 0);
  write_local(instruction, to, written, picks.from(instruction, scalar_operand(instruction, to.dtype, value)),
              {.is_fill = true});
}

}  // namespace tileprobe
