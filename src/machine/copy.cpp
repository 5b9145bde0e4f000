#include "machine/copy.h"

#include "machine/compute.h"

namespace tileprobe {
namespace {

constexpr std::size_t kMaxLoggedStores = std::size_t{1} << 20;

Ranges footprint_of(std::int64_t start, std::int64_t count, std::int64_t bytes, std::int64_t stride) {
  Ranges footprint;
  for (std::int64_t row = 0; row < count; ++row)
    append(footprint, {start + row * stride, start + row * stride + bytes});
  return footprint;
}

/// Copies move bytes. Whole elements are the cheaper unit for taint, where the length allows.
DType unit_of(DType dtype, const CopyRows& rows) {
  return bits(dtype) >= 8 && rows.bytes % byte_size(dtype) == 0 ? dtype : DType::u8;
}

Values with_padding(Instruction& instruction, const Values& data, const CopyRows& rows, const Padding& padding,
                    std::int64_t padded_bytes) {
  using Holds = Padding::Holds;
  const DType unit = data.dtype();
  const Origin::Kind kind = padding.holds == Holds::value     ? Origin::Kind::pad_value
                            : padding.holds == Holds::garbage ? Origin::Kind::pad_garbage
                                                              : Origin::Kind::filler;
  const Taint taint = instruction.origins().add({.kind = kind, .maker = instruction.site});
  const std::uint64_t garbage = instruction.core.machine.garbage_word() * 0x1'0000'0001ULL;
  const std::int64_t length = element_count(unit, rows.bytes);
  const std::int64_t left = element_count(unit, padding.left);
  const std::int64_t width = element_count(unit, padded_bytes);
  Values pad = Values::scalar(unit, padding.holds == Holds::value ? padding.value : garbage, taint);
  if (Recorder* recorder = instruction.recorder.get(); recorder != nullptr && padding.holds != Holds::first_element)
    pad.set_ids(padding.holds == Holds::value ? recorder->ids_of(pad) : recorder->add_source(pad, flow::Role::garbage));
  Values padded(unit, rows.count * width);
  for (std::int64_t row = 0; row < rows.count; ++row) {
    if (padding.holds == Holds::first_element) {
      pad.assign(0, data, row * length);
      pad.set_taint(0, taint);
    }
    padded.assign(row * width, pad, 0, left);
    padded.assign(row * width + left, data, row * length, length);
    padded.assign(row * width + left + length, pad, 0, width - left - length);
  }
  return padded;
}

Values accumulate(Instruction& instruction, Region& region, const Ranges& footprint, const Values& incoming) {
  const Registers& registers = instruction.core.registers;
  Values operands[] = {instruction.peek(region, registers.atomic_dtype, footprint),
                       reinterpreted(incoming, registers.atomic_dtype)};
  return compute(instruction, *registers.atomic, operands);
}

}  // namespace

void log_store(Region& region, const Global& target, Store store) {
  if (target.share_bytes != 0 && target.share_bytes < INT64_MAX / 2) {
    store.share = {target.share - region.data,
                   target.share - region.data + static_cast<std::int64_t>(target.share_bytes)};
  }
  store.share_site = target.share_site;
  if (store.is_scalar && !region.stores.empty()) {
    Store& last = region.stores.back();
    if (last.site == store.site && last.core == store.core && last.end() == store.begin) {
      last.row_bytes += store.row_bytes;
      return;
    }
  }
  if (region.stores.size() < kMaxLoggedStores) region.stores.push_back(store);
}

void copy_in(Instruction& instruction, const Local& target, const Global& source, const CopyRows& rows,
             const Padding& padding) {
  const std::int64_t padded_bytes =
      rows.bytes == 0 ? 0 : round_up(padding.left + rows.bytes + padding.right, kBlockBytes);
  const Ranges written = footprint_of(target.address, rows.count, padded_bytes, rows.target_stride);
  if (!instruction.admit(target, extent(written), Access::write)) return instruction.skip(target);
  Region* region = instruction.admit(source, footprint_of(0, rows.count, rows.bytes, rows.source_stride), Access::read);
  if (region == nullptr) return instruction.skip(target);
  region->viewed_as = source.dtype;

  const std::int64_t start = source.address - region->data;
  const Ranges read = footprint_of(start, rows.count, rows.bytes, rows.source_stride);
  Values values = instruction.load(*region, unit_of(source.dtype, rows), read);
  if (padded_bytes != rows.bytes) values = with_padding(instruction, values, rows, padding, padded_bytes);
  instruction.store(target, written, values,
                    {.bytes = total_size(read),
                     .dropped = rows.dropped,
                     .region = instruction.core.machine.index_of(*region),
                     .next_offset = read.empty() ? start : read.back().end});
}

void copy_out(Instruction& instruction, const Global& target, const Local& source, const CopyRows& rows) {
  const Ranges read = footprint_of(source.address, rows.count, rows.bytes, rows.source_stride);
  if (!instruction.admit(source, extent(read), Access::read)) return instruction.skip(target);
  store_rows(instruction, target, rows,
             instruction.load({source.address, source.buffer, unit_of(source.dtype, rows)}, read),
             instruction.has_fresh_data_at(source, read.empty() ? source.address : read.back().end));
}

void store_rows(Instruction& instruction, const Global& target, const CopyRows& rows, Values values,
                bool source_had_more) {
  const Access access = instruction.core.registers.atomic ? Access::atomic : Access::write;
  Region* region = instruction.admit(target, footprint_of(0, rows.count, rows.bytes, rows.target_stride), access);
  if (region == nullptr) return;
  region->viewed_as = target.dtype;

  const std::int64_t start = target.address - region->data;
  const Ranges written = footprint_of(start, rows.count, rows.bytes, rows.target_stride);
  if (access == Access::atomic) values = accumulate(instruction, *region, written, values);
  instruction.store(*region, written, values, access);
  log_store(*region, target,
            {.begin = start,
             .row_bytes = rows.bytes,
             .row_stride = rows.target_stride,
             .rows = rows.count,
             .dropped = rows.dropped,
             .site = instruction.site,
             .core = instruction.core.id,
             .source_had_more = source_had_more});
}

void fill_global(Instruction& instruction, const Global& target, std::int64_t count, const Values& scalar) {
  const std::int64_t bytes = byte_size(target.dtype, count);
  Region* region = instruction.admit(target, {{0, bytes}}, Access::write);
  if (region == nullptr || instruction.is_spoiled()) return;
  const std::int64_t start = target.address - region->data;
  Values values(target.dtype, count);
  values.assign(0, scalar, 0, count);
  instruction.store(*region, {{start, start + bytes}}, values);
  log_store(*region, target,
            {.begin = start, .row_bytes = bytes, .site = instruction.site, .core = instruction.core.id});
}

void copy_within(Instruction& instruction, const Local& target, const Local& source, const CopyRows& rows) {
  const Ranges read = footprint_of(source.address, rows.count, rows.bytes, rows.source_stride);
  const Ranges written = footprint_of(target.address, rows.count, rows.bytes, rows.target_stride);
  if (!instruction.admit(source, extent(read), Access::read) ||
      !instruction.admit(target, extent(written), Access::write)) {
    return instruction.skip(target);
  }
  const Values values = instruction.load({source.address, source.buffer, unit_of(source.dtype, rows)}, read);
  instruction.store(target, written, values,
                    {.dropped = rows.dropped,
                     .source_had_more = !read.empty() && instruction.has_fresh_data_at(source, read.back().end)});
}

}  // namespace tileprobe
