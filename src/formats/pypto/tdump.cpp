#include "formats/pypto/tdump.h"

#include <utility>

#include "formats/cursor.h"
#include "formats/elements.h"
#include "formats/pypto/dtypes.h"
#include "numeric/exact.h"
#include "tensor/layout.h"

namespace tileprobe::formats {
namespace {

constexpr std::size_t kLargestDump = std::size_t{2} << 20;

struct DumpHeader {
  struct Loop {
    char name[64];
    std::int32_t expression;
    std::int32_t index;
  };

  std::uint8_t version;
  std::uint8_t reserved_byte;
  std::uint16_t size;
  std::uint32_t reserved, op_id, function_id, task_id, call_magic;
  std::int32_t core, dtype, raw_magic, rank;
  std::int64_t start, end;
  std::uint64_t root_hash, function_hash, timestamp;
  std::int64_t shape[TaskDump::kMaxRank], offsets[TaskDump::kMaxRank], raw_shape[TaskDump::kMaxRank];
  std::uint64_t address, loop_count;
  Loop loops[TaskDump::kMaxLoops];
};
static_assert(sizeof(DumpHeader) == 816 && std::has_unique_object_representations_v<DumpHeader>);

/// An element of four bits takes a byte.
DType dumped_as(DType dtype) { return dtype == DType::i4 ? DType::i8 : dtype; }

std::size_t dump_size(const Tensor& box) { return sizeof(DumpHeader) + bytes_of(dumped_as(box.dtype), box.count()); }

Tensor dumped_box(std::string_view elements, DType dtype, const Shape& shape) {
  const std::int64_t count = checked_count(shape);
  if (elements.size() != bytes_of(dumped_as(dtype), count)) {
    refuse("its header describes {} elements of {}, and {} bytes follow it", count, name(dtype), elements.size());
  }
  Tensor box = allocate(dtype, shape);
  if (dtype != DType::i4) {
    std::ranges::copy(elements, mutable_data<char>(box));
    return box;
  }
  std::fill_n(mutable_data(box), bytes_of(dtype, count), std::byte{});
  for (std::int64_t i = 0; i < count; ++i) write_code(dtype, mutable_data(box), i, elements[i] & 0xF);
  return box;
}

}  // namespace

bool TaskDump::fits() const { return box.shape.size() <= kMaxRank && dump_size(box) <= kLargestDump; }

std::string write_tdump(const TaskDump& dump) {
  const std::size_t rank = dump.box.shape.size();
  invariant(dump.fits() && dump.offsets.size() == rank && dump.raw_shape.size() == rank, "a dump fits its header");
  DumpHeader header{.version = 1,
                    .size = sizeof(DumpHeader),
                    .op_id = dump.op_id,
                    .function_id = dump.function_id,
                    .task_id = dump.task_id,
                    .call_magic = dump.call_magic,
                    .core = dump.core,
                    .dtype = pypto_code(dump.box.dtype),
                    .raw_magic = dump.raw_magic,
                    .rank = static_cast<std::int32_t>(rank),
                    .start = dump.start,
                    .end = dump.end,
                    .root_hash = dump.root_hash,
                    .function_hash = dump.function_hash,
                    .timestamp = dump.timestamp,
                    .address = dump.address,
                    .loop_count = std::min(dump.loops.size(), TaskDump::kMaxLoops)};
  std::ranges::copy(dump.box.shape, header.shape);
  std::ranges::copy(dump.offsets, header.offsets);
  std::ranges::copy(dump.raw_shape, header.raw_shape);
  for (std::size_t i = 0; i < header.loop_count; ++i) {
    DumpHeader::Loop& loop = header.loops[i];
    loop = {.expression = static_cast<std::int32_t>(i), .index = dump.loops[i].index};
    dump.loops[i].name.copy(loop.name, sizeof(loop.name) - 1);
  }
  std::string file(dump_size(dump.box), '\0');
  std::memcpy(file.data(), &header, sizeof(header));
  dump.box.read(0, dump.box.count(), dumped_as(dump.box.dtype), file.data() + sizeof(header));
  return file;
}

TaskDump read_tdump(const Bytes& file) {
  Cursor start(file.view, "the header"), cursor = start;
  if (start.number(1) != 1 || start.skip(1).number(2) != sizeof(DumpHeader))
    refuse("it does not start with a .tdump header of version 1");
  DumpHeader header{};
  std::memcpy(&header, cursor.take(sizeof(header)).data(), sizeof(header));
  if (header.rank < 0 || std::cmp_greater(header.rank, TaskDump::kMaxRank))
    refuse("its header gives {} axes, and has room for {}", header.rank, TaskDump::kMaxRank);
  if (header.loop_count > TaskDump::kMaxLoops)
    refuse("its header gives {} loops, and has room for {}", header.loop_count, TaskDump::kMaxLoops);
  const auto axes = [&](const std::int64_t* sizes) { return Shape(sizes, sizes + header.rank); };
  TaskDump dump{.op_id = header.op_id,
                .function_id = header.function_id,
                .task_id = header.task_id,
                .call_magic = header.call_magic,
                .core = header.core,
                .raw_magic = header.raw_magic,
                .start = header.start,
                .end = header.end,
                .root_hash = header.root_hash,
                .function_hash = header.function_hash,
                .timestamp = header.timestamp,
                .address = header.address,
                .box = dumped_box(cursor.rest(), parse_pypto_dtype(std::to_string(header.dtype)), axes(header.shape)),
                .offsets = axes(header.offsets),
                .raw_shape = axes(header.raw_shape)};
  for (const DumpHeader::Loop& loop : std::span(header.loops).first(header.loop_count))
    dump.loops.push_back({{loop.name, std::ranges::find(loop.name, '\0')}, loop.index});
  return dump;
}

std::string tdump_name(const TaskDump& dump, std::int64_t sequence, std::string_view role) {
  return fmt::format("{}_{}_{}_{}_{}_{}_{}_{}_{}.tdump", dump.task_id, sequence, dump.call_magic, dump.root_hash,
                     dump.function_hash, dump.raw_magic, dump.timestamp, pypto_c_type(dump.box.dtype), role);
}

}  // namespace tileprobe::formats
