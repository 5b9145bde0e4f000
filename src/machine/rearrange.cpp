#include "machine/rearrange.h"

#include <fmt/core.h>

namespace tileprobe {
namespace {

void forbid_in_place(Instruction& instruction, const Local& target, const Ranges& written, const Ranges& read) {
  if (!extent(written).overlaps(extent(read)) || intersect(as_set(written), as_set(read)).empty()) return;
  instruction.fault(check::kOverlap, instruction.buffer(target).subject(), [&] {
    return Wording{.message = fmt::format("{} cannot work in place", instruction.call()),
                   .label = "writes over the elements that it reads",
                   .fix = "give the result a tensor of its own"};
  });
}

void report_garbage_offset(Instruction& instruction, const Local& source, const Origin& origin, std::int64_t lane) {
  if (origin.preceding.dropped > 0) {
    instruction.spoil_results(instruction.core.raise(check::kMisaligned, origin.preceding.site, {}, [&] {
      return Wording{
          .message = fmt::format("DataCopy rounds its length down, and {} takes an address from what it leaves out",
                                 instruction.call()),
          .label = fmt::format("writes {} bytes of the {} that it is asked for", origin.preceding.bytes,
                               origin.preceding.bytes + origin.preceding.dropped),
          .fix = "use DataCopyPad, which takes any length in bytes"};
    }));
  }
  instruction.fault(check::kGarbageAddress, instruction.buffer(source).subject(), [&] {
    return Wording{
        .message = fmt::format("{} takes an address from an offset that nothing wrote", instruction.call()),
        .label = fmt::format("reads through offset {}, which is garbage", lane),
        .fix = "write an offset for every lane, or gather fewer elements",
        .related = {{origin.preceding.site, "writes the offsets before it"}, {origin.maker, "leaves it undefined"}}};
  });
}

}  // namespace

void broadcast_blocks(Instruction& instruction, const Strided& target, const Local& source, std::int64_t repeats) {
  constexpr std::int64_t kBlocksPerRepeat = kRepeatBytes / kBlockBytes;
  const std::int64_t per_block = element_count(source.dtype, kBlockBytes);
  const Lanes lanes = Lanes::masked({}, repeats, kBlocksPerRepeat * per_block);
  const Range read{source.address, source.address + byte_size(source.dtype, repeats * kBlocksPerRepeat)};
  const Ranges written = lanes.footprint(target);
  if (read.empty()) return;
  if (!instruction.admit(source, read, Access::read) ||
      !instruction.admit(target.place, extent(written), Access::write)) {
    return instruction.skip(target.place);
  }
  forbid_in_place(instruction, target.place, written, {read});
  const Values values = instruction.load(source, {read});
  Values result(source.dtype, lanes.count());
  for (std::int64_t i = 0; i < result.count(); ++i) result.assign(i, values, i / per_block);
  instruction.store(target.place, written, result);
}

void gather_by_offset(Instruction& instruction, const Local& target, const Ranges& written, const Local& source,
                      std::int64_t base, const Values& offsets, std::int64_t unit) {
  const Origins& origins = instruction.origins();
  Ranges read;
  for (std::int64_t lane = 0; lane < offsets.count(); ++lane) {
    const Origin& origin = origins[offsets.taint(lane)];
    if (origin.is_undefined()) {
      report_garbage_offset(instruction, source, origin, lane);
      return instruction.skip(target);
    }
    const std::int64_t offset = base + static_cast<std::int64_t>(offsets.at(lane));
    if (offset % unit != 0) {
      instruction.fault(check::kMisaligned, instruction.buffer(source).subject(), [&] {
        return Wording{.message = fmt::format("{} is given an offset that is not a multiple of {} bytes",
                                              instruction.call(), unit),
                       .label = fmt::format("reads lane {} at byte {}", lane, offset),
                       .fix = "the offsets count bytes: multiply each index by the size of an element"};
      });
    }
    append(read, {source.address + offset, source.address + offset + unit});
  }
  if (!instruction.admit(source, extent(read), Access::read) ||
      !instruction.admit(target, extent(written), Access::write)) {
    return instruction.skip(target);
  }
  forbid_in_place(instruction, target, written, read);
  Values result = instruction.load(source, read);
  const std::int64_t per_lane = element_count(source.dtype, unit);
  for (std::int64_t i = 0; !offsets.is_clean() && i < result.count(); ++i) {
    result.set_taint(i, origins.worse(result.taint(i), offsets.taint(i / per_lane)));
  }
  if (instruction.recorder) instruction.recorder->gathered(offsets, result);
  instruction.store(target, written, result);
}

std::int64_t compress(Instruction& instruction, const Local& target, const Values& values,
                      const std::function<bool(std::int64_t)>& keep) {
  std::int64_t count = 0;
  for (std::int64_t i = 0; i < values.count(); ++i) count += keep(i) ? 1 : 0;
  Values kept(values.dtype(), count);
  for (std::int64_t i = 0, next = 0; next < count; ++i) {
    if (keep(i)) kept.assign(next++, values, i);
  }
  const Range written{target.address, target.address + byte_size(target.dtype, count)};
  if (instruction.admit(target, written, Access::write)) {
    instruction.store(target, as_set({written}), kept);
  } else {
    instruction.skip(target);
  }
  return count;
}

void transpose_matrices(Instruction& instruction, const Local& target, const Local& source, Matrices shape) {
  const std::int64_t area = shape.rows * shape.columns;
  // Whatever exceeds UB is refused alike, and the cap keeps the product from overflowing.
  const std::int64_t bytes = byte_size(source.dtype, shape.count * std::min(area, Core::kLargestUb + 1));
  if (bytes == 0) return;
  const Range read{source.address, source.address + bytes};
  const Range written{target.address, target.address + bytes};
  if (!instruction.admit(source, read, Access::read) || !instruction.admit(target, written, Access::write)) {
    return instruction.skip(target);
  }
  const Values values = instruction.load(source, {read});
  Values result(source.dtype, values.count());
  for (std::int64_t i = 0; i < result.count(); ++i) {
    result.assign(i, values, i / area * area + i % shape.rows * shape.columns + i % area / shape.rows);
  }
  instruction.store(target, {written}, result);
}

void transpose_blocks(Instruction& instruction, std::span<const Local> targets, std::int64_t target_byte,
                      std::span<const Local> sources, std::int64_t source_byte) {
  const DType dtype = sources.front().dtype;
  const std::int64_t rows = std::ssize(sources);
  const std::int64_t columns = std::min(rows, element_count(dtype, kBlockBytes));
  const auto part = [&](const Local& block, std::int64_t first) {
    return Range{block.address + first, block.address + first + byte_size(dtype, columns)};
  };
  Values transposed(dtype, rows * columns);
  for (std::int64_t row = 0; row < rows; ++row) {
    const Range read = part(sources[row], source_byte);
    if (!instruction.admit(sources[row], read, Access::read)) return instruction.skip(targets.front());
    const Values values = instruction.load(sources[row], {read});
    for (std::int64_t column = 0; column < columns; ++column) transposed.assign(column * rows + row, values, column);
  }
  for (std::int64_t block = 0; block < rows; ++block) {
    const Range written = part(targets[block], target_byte);
    if (!instruction.admit(targets[block], written, Access::write)) return instruction.skip(targets[block]);
    Values values(dtype, columns);
    values.assign(0, transposed, block * columns, columns);
    instruction.store(targets[block], {written}, values);
  }
}

}  // namespace tileprobe
