// DataCopy where it changes the layout, or feeds the bias table or the fixpipe buffer.
#include "ascendc/copies/layout_copies.h"

#include <fmt/core.h>

#include "ascendc/cube/cube_call.h"
#include "ascendc/cube/parameters.h"
#include "ascendc/cube/picks.h"
#include "machine/compute.h"
#include "machine/copy.h"

namespace tileprobe {
namespace {

/// A stride matters only if there is something to step to.
std::int64_t stride_field(Instruction& instruction, std::string_view name, std::int64_t value, std::int64_t count,
                          std::int64_t largest = UINT16_MAX) {
  return count > 1 ? fit(instruction, name, value, largest) : 0;
}

/// `next` is where one more row would start, in bytes from the source's address.
PrecedingWrite as_load(const Instruction& instruction, abi::Either source, std::int64_t next) {
  Machine& machine = instruction.core.machine;
  const Region* region = source.global != nullptr ? machine.region_at(source.global->address) : nullptr;
  if (region == nullptr) return {};
  return {.region = machine.index_of(*region), .next_offset = operand_of(*source.global).address - region->data + next};
}

void copy_to_nz(Instruction& instruction, const Local& target, abi::Either source, const AscendC::Nd2NzParams& params) {
  // For int4, the parameters count bytes.
  const DType dtype = bits(target.dtype) < 8 ? DType::u8 : target.dtype;
  const std::int64_t size = byte_size(dtype), width = block_elements(dtype);
  const std::int64_t count = fit(instruction, "ndNum", params.ndNum, 4095);
  const std::int64_t rows = fit(instruction, "nValue", params.nValue, 16384);
  const std::int64_t columns = fit(instruction, "dValue", params.dValue, UINT16_MAX);
  const std::int64_t blocks = divide_up(columns, width);
  if (count * rows * columns == 0) return;
  const std::int64_t source_matrix = stride_field(instruction, "srcNdMatrixStride", params.srcNdMatrixStride, count);
  const std::int64_t source_row = stride_field(instruction, "srcDValue", params.srcDValue, rows);
  const std::int64_t target_matrix = stride_field(instruction, "dstNzMatrixStride", params.dstNzMatrixStride, count);
  const std::int64_t target_column = stride_field(instruction, "dstNzC0Stride", params.dstNzC0Stride, blocks, 16384);
  const std::int64_t target_row = stride_field(instruction, "dstNzNStride", params.dstNzNStride, rows, 16384);
  if (!check_size(instruction, count * rows * blocks * kBlockBytes)) return instruction.skip(target);
  Ranges read, written;
  for (std::int64_t matrix = 0; matrix < count; ++matrix) {
    append_strided(read, matrix * source_matrix * size, rows, columns * size, source_row * size);
    for (std::int64_t block = 0; block < blocks; ++block) {
      append_strided(written, matrix * target_matrix * size + block * target_column * kBlockBytes, rows, kBlockBytes,
                     target_row * kBlockBytes);
    }
  }
  const std::optional<Values> values = read_either(instruction, source, dtype, read);
  if (!values) return instruction.skip(target);
  write_local(instruction, target, written, in_columns(instruction, *values, count, rows, columns, width, true),
              as_load(instruction, source, rows * std::max(source_row, columns) * size));
}

AscendC::Nd2NzParams logged(const Call& call, AscendC::Nd2NzParams params) {
  const Parameters log(call);
  log.length("ndNum", params.ndNum);
  log.length("nValue", params.nValue);
  log.length("dValue", params.dValue);
  log.stride("srcDValue", params.srcDValue);
  log.stride("dstNzC0Stride", params.dstNzC0Stride, {round_up(params.nValue, kFractalRows), "nValue rounded up to 16"});
  log.stride("dstNzNStride", params.dstNzNStride);
  if (params.ndNum > 1) {
    log.stride("srcNdMatrixStride", params.srcNdMatrixStride,
               {std::int64_t{params.nValue} * params.srcDValue, "nValue times srcDValue"});
    log.stride("dstNzMatrixStride", params.dstNzMatrixStride);
  }
  return params;
}

void copy_from_nz(Instruction& instruction, const Global& target, const Local& source,
                  const AscendC::Nz2NdParamsFull& params) {
  const std::int64_t size = byte_size(source.dtype);
  const std::int64_t count = fit(instruction, "ndNum", params.ndNum, 4095);
  const std::int64_t rows = fit(instruction, "nValue", params.nValue, 8192);
  const std::int64_t columns = fit(instruction, "dValue", params.dValue, 8192);
  if (columns % kFractalRows != 0) {
    break_rule(instruction, check::kPrecondition, fmt::format("is given {} as its dValue", columns),
               "pad the rows to a multiple of 16 elements");
  }
  if (rows > 1 && params.dstDStride < columns) {
    break_rule(instruction, check::kPrecondition,
               fmt::format("writes rows of {} elements that start {} apart", columns, params.dstDStride),
               "dstDStride is the length of a row of the whole result, in elements");
  }
  if (!check_size(instruction, rows * columns * size) || instruction.is_spoiled()) return instruction.skip(target);
  for (std::int64_t matrix = 0; matrix < count && rows * columns > 0; ++matrix) {
    Ranges read;
    append_strided(read, matrix * params.srcNdMatrixStride * kFractalRows * kFractalRows * size, columns / kFractalRows,
                   rows * kFractalRows * size, params.srcNStride * kFractalRows * size);
    const std::optional<Values> values = read_local(instruction, source, read);
    if (!values) return instruction.skip(target);
    Global start = target;
    start.address += matrix * params.dstNdMatrixStride * size;
    store_rows(instruction, start, {.count = rows, .bytes = columns * size, .target_stride = params.dstDStride * size},
               in_rows(instruction, *values, 1, rows, columns, kFractalRows));
  }
}

/// Its lengths and its target's gaps count units of 64 or 128 bytes.
void copy_to_table(Instruction& instruction, const Local& target, const Local& source, const abi::Copy& copy,
                   std::int64_t unit) {
  const bool widens = source.dtype == DType::f16 && target.dtype == DType::f32;
  if (source.dtype != target.dtype && !widens) {
    break_rule(instruction, check::kMissingType,
               fmt::format("cannot turn {} into {}", name(source.dtype), name(target.dtype)),
               "only half is widened on its way into the bias table");
    return instruction.skip(target);
  }
  const bool is_count = copy.unit == abi::Copy::Unit::elements;
  const std::int64_t asked = is_count ? byte_size(source.dtype, copy.length) : copy.length * unit;
  const std::int64_t bytes = asked / unit * unit, target_bytes = widens ? 2 * bytes : bytes;
  const std::int64_t rows = fit(instruction, "number of rows", copy.rows, 4095);
  if (rows * bytes == 0) return;
  if (!check_size(instruction, rows * bytes)) return instruction.skip(target);
  Ranges read, written;
  append_strided(read, 0, rows, bytes, bytes + copy.source_gap * kBlockBytes);
  append_strided(written, 0, rows, target_bytes, target_bytes + copy.target_gap * unit);
  std::optional<Values> values = read_local(instruction, source, read);
  if (!values) return instruction.skip(target);
  if (widens) values = convert(instruction, *values, DType::f32);
  write_local(instruction, target, written, *values, {.dropped = asked - bytes}, unit);
}

}  // namespace

void copy_between_spaces(const Call& call, const Local& target, const Local& source, const abi::Copy& copy) {
  const Space from = call.core.layout.buffers[source.buffer].space, to = call.core.layout.buffers[target.buffer].space;
  if (!is_on_cube(call)) return;
  Instruction instruction(call.core, call.site, to == Space::fixpipe ? Pipe::fix : Pipe::mte1, {source});
  if (from != Space::l1 || (to != Space::bias && to != Space::fixpipe)) {
    break_rule(instruction, check::kMissingType,
               fmt::format("has no path from {} to {} on this chip", facts(from).name, facts(to).name),
               "LoadData fills L0A and L0B, and Fixpipe empties L0C into GM or L1");
    return instruction.skip(target);
  }
  copy_to_table(instruction, target, source, copy, to == Space::bias ? 64 : 128);
  // The vendor's own examples use the factors with no barrier.
  if (to == Space::fixpipe) call.core.order.order(Pipe::fix, Pipe::fix);
}

void abi::tileprobe_copy_to_nz(const char* name, const Local& target, Either source,
                               const AscendC::Nd2NzParams& params) {
  const Call call(name);
  if (is_foreign(call.core, operand_of(source.local != nullptr ? *source.local : target))) return;
  const auto to = operand_of(Parameters(call).tensor("offset of its destination", target));
  Instruction instruction(call.core, call.site, source.local != nullptr ? Pipe::mte3 : Pipe::mte2);
  if (!check_space(instruction, to, "converts to NZ on the way into", {Space::l1, Space::ub}))
    return instruction.skip(to);
  copy_to_nz(instruction, to, source, logged(call, params));
}

void abi::tileprobe_copy_from_nz(const Global& target, const Local& source, const AscendC::Nz2NdParamsFull& params) {
  const Call call("DataCopy");
  const auto from = operand_of(source);
  if (is_foreign(call.core, from)) return;
  Instruction instruction(call.core, call.site, Pipe::mte3, {from});
  copy_from_nz(instruction, operand_of(target), from, params);
}

}  // namespace tileprobe
