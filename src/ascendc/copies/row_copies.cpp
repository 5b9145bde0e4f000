// DataCopy and DataCopyPad: from their units and limits to rows of bytes.
#include <fmt/core.h>

#include "ascendc/calls/call.h"
#include "ascendc/copies/layout_copies.h"
#include "ascendc/cube/cube_call.h"
#include "machine/compute.h"
#include "machine/copy.h"

namespace tileprobe {
namespace {

constexpr std::int64_t kMaxRows = 4095;
constexpr std::int64_t kMaxRowBytes = 2'097'151;

enum class Side : std::uint8_t { gm, ub };

void note_rounding(Instruction& instruction, std::int64_t count, DType dtype, const CopyRows& rows) {
  instruction.remark(check::kRoundedDown, {}, [&] {
    return Wording{.message = fmt::format("DataCopy moves {} of the {} elements that it is given",
                                          element_count(dtype, rows.bytes), count),
                   .label = fmt::format("rounds {} bytes down to whole blocks of 32", rows.bytes + rows.dropped),
                   .fix = "use DataCopyPad, which takes any length in bytes"};
  });
}

bool check_whole_elements(Instruction& instruction, std::int64_t bytes, DType dtype) {
  if (bytes % byte_size(dtype) == 0) return true;
  instruction.fault(check::kImpossibleLength, {}, [&] {
    return Wording{.message = fmt::format("{} is given a length of {} bytes, which is no whole number of {} elements",
                                          instruction.call(), bytes, name(dtype)),
                   .label = "ends in the middle of an element",
                   .fix = "blockLen counts bytes: multiply the number of elements by their size"};
  });
  return false;
}

/// Empty if the copy cannot run.
std::optional<CopyRows> rows_of(Instruction& instruction, const abi::Copy& copy, DType dtype, Side from, Side to) {
  using Unit = abi::Copy::Unit;
  const std::int64_t longest = copy.unit == Unit::elements ? INT32_MAX : kMaxRowBytes;
  if (copy.length > longest) {
    report_impossible_length(instruction, copy.length,
                             copy.unit == Unit::elements ? "elements"
                             : copy.unit == Unit::bytes  ? "bytes"
                                                         : "blocks");
    return std::nullopt;
  }
  CopyRows rows{.count = fit(instruction, "number of rows", copy.rows, kMaxRows)};
  if (copy.unit == Unit::elements) {
    rows.dropped = byte_size(dtype, copy.length) % kBlockBytes;
    rows.bytes = byte_size(dtype, copy.length) - rows.dropped;
    if (rows.dropped != 0) note_rounding(instruction, copy.length, dtype, rows);
    return rows;
  }
  const auto field = [&](std::string_view what, std::int64_t value) {
    return copy.has_short_fields ? fit(instruction, what, value, UINT16_MAX) : value;
  };
  rows.bytes = field("row length", copy.length) * (copy.unit == Unit::blocks ? kBlockBytes : 1);
  if (!check_whole_elements(instruction, rows.bytes, dtype)) return std::nullopt;
  const auto stride = [&](Side side, std::int64_t gap, std::int64_t padding) {
    gap = rows.count > 1 ? field("gap", gap) : 0;
    if (side == Side::gm && copy.unit == Unit::bytes) return rows.bytes + gap;
    return round_up(rows.bytes + padding, kBlockBytes) + gap * kBlockBytes;
  };
  rows.source_stride = stride(from, copy.source_gap, 0);
  rows.target_stride = stride(to, copy.target_gap, byte_size(dtype, copy.left + copy.right));
  return rows;
}

std::optional<Padding> padding_of(Instruction& instruction, const abi::Copy& copy, DType dtype) {
  Padding padding{.left = byte_size(dtype, copy.left), .right = byte_size(dtype, copy.right), .value = copy.pad_value};
  if (padding.left == 0 && padding.right == 0) return padding;
  const bool too_long = std::max(padding.left, padding.right) > kBlockBytes;
  if (too_long || (copy.is_pad && bits(dtype) == 64 && copy.pad_value != 0)) {
    instruction.fault(check::kPrecondition, {}, [&] {
      if (!too_long)
        return Wording{.message = "DataCopyPad pads 64-bit elements with 0 only", .label = "is given another value"};
      return Wording{
          .message = fmt::format("DataCopyPad is asked for {} bytes of padding on one side, and the most is 32",
                                 std::max(padding.left, padding.right)),
          .label = "breaks the limit",
          .fix = "the pads count elements, and need only reach the next block; fill the rest with Duplicate"};
    });
    return std::nullopt;
  }
  const auto& preset = instruction.core.registers.pad_value;
  if (!copy.is_pad) padding.value = preset.value_or(0);
  padding.holds = copy.is_pad || preset ? Padding::Holds::value : Padding::Holds::garbage;
  return padding;
}

}  // namespace

void abi::tileprobe_copy_in(const char* name, const Local& target, const Global& source, const Copy& copy) {
  const Call call(name);
  const auto ub = operand_of(target);
  if (is_foreign(call.core, ub)) return;
  Instruction instruction(call.core, call.site, Pipe::mte2);
  if (!check_space(instruction, ub, "copies from GM into", {Space::ub, Space::l1})) return instruction.skip(ub);
  const auto rows = rows_of(instruction, copy, ub.dtype, Side::gm, Side::ub);
  const auto padding = rows ? padding_of(instruction, copy, ub.dtype) : std::nullopt;
  if (!padding) return instruction.skip(ub);
  copy_in(instruction, ub, operand_of(source), *rows, *padding);
}

void abi::tileprobe_copy_out(const char* name, const Global& target, const Local& source, const Copy& copy) {
  const Call call(name);
  const auto ub = operand_of(source);
  if (is_foreign(call.core, ub)) return;
  Instruction instruction(call.core, call.site, Pipe::mte3, {ub});
  if (!check_space(instruction, ub, "copies to GM from", {Space::ub, Space::l1}))
    return instruction.skip(operand_of(target));
  const auto rows = rows_of(instruction, copy, ub.dtype, Side::ub, Side::gm);
  if (!rows) return instruction.skip(operand_of(target));
  copy_out(instruction, operand_of(target), ub, *rows);
}

void abi::tileprobe_copy_within(const char* name, const Local& target, const Local& source, const Copy& copy) {
  const Call call(name);
  const auto from = operand_of(source);
  if (is_foreign(call.core, from)) return;
  const Buffer& holder = call.core.layout.buffers[operand_of(target).buffer];
  if (call.core.is_cube || (holder.space != Space::ub && holder.space != Space::l1))
    return copy_between_spaces(call, operand_of(target), from, copy);
  Instruction instruction(call.core, call.site, holder.space == Space::ub ? Pipe::v : Pipe::mte3, {from});
  const auto rows = rows_of(instruction, copy, from.dtype, Side::ub, Side::ub);
  if (!rows) return instruction.skip(operand_of(target));
  copy_within(instruction, operand_of(target), from, *rows);
}

void abi::tileprobe_fill_global(const char* name, const Global& target, std::int64_t count, std::uint64_t value) {
  const Call call(name);
  if (!is_on_vector(call)) return;
  Instruction instruction(call.core, call.site, Pipe::mte3);
  if (count < 0 || count > INT32_MAX) return report_impossible_length(instruction, count, "elements");
  call.core.order.drain();
  fill_global(instruction, operand_of(target), count, scalar_operand(instruction, dtype_of(target.type), value));
  call.core.order.drain();
}

}  // namespace tileprobe
