#include "formats/pypto/tdump.h"

#include <charconv>
#include <utility>

#include "formats/characters.h"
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

/// The headers differ only in how they start, in their room for axes, and in whether loops end them.
struct HeaderForm {
  std::uint32_t first_word;
  std::size_t size;
  std::size_t axes;
};

constexpr HeaderForm kHeaderForms[] = {
    {1 | sizeof(DumpHeader) << 16, sizeof(DumpHeader), 6},  // 9.2
    {808, 808, 6},                                          // 9.1.0
    {784, 784, 5},                                          // 9.1.0-beta.3
    {200, 200, 5},                                          // 0.2.0 and 9.1.0-beta.2
};

const HeaderForm* form_of(std::string_view content) {
  const HeaderForm* found =
      std::ranges::find(kHeaderForms, Cursor(content, "its header").number(4), &HeaderForm::first_word);
  return found != std::end(kHeaderForms) ? found : nullptr;
}

/// Any header as the newest, whose fields stand in the same order.
DumpHeader newest_header(std::string_view content, const HeaderForm& form) {
  Cursor cursor(Cursor(content, "its header").take(form.size), "its header");
  DumpHeader header{};
  const auto fill = [&](std::size_t offset, std::size_t size) {
    cursor.take(size).copy(reinterpret_cast<char*>(&header) + offset, size);
  };
  const std::size_t first = form.size == sizeof header ? 0 : offsetof(DumpHeader, function_id);
  cursor.skip(first == 0 ? 0 : sizeof form.first_word);
  fill(first, offsetof(DumpHeader, shape) - first);
  for (const std::size_t axes :
       {offsetof(DumpHeader, shape), offsetof(DumpHeader, offsets), offsetof(DumpHeader, raw_shape)})
    fill(axes, form.axes * sizeof(std::int64_t));
  fill(offsetof(DumpHeader, address), cursor.rest().size());
  return header;
}

/// TASK_SEQ_CALLOP_ROOTHASH_FUNCHASH_RAWMAGIC_TIMESTAMP_CTYPE_ROLE.tdump
void read_tdump_name(std::string_view name, StoredTaskDump& stored) {
  const auto read_number = [](std::string_view text, std::int64_t& number) {
    std::from_chars(text.begin(), text.end(), number);
  };
  read_number(name.substr(name.find('_') + 1), stored.sequence);
  for (const std::string_view role : {"_input", "_output"}) {
    if (const std::size_t at = name.rfind(role); at != std::string_view::npos) {
      stored.is_input = role == "_input";
      read_number(name.substr(at + role.size()), stored.index);
    }
  }
  // Release 0.2.0 numbers these two the other way round, and shares its header with one that does not.
  DType& dtype = stored.task.box.dtype;
  for (const DType named : {DType::f8e4m3, DType::f8e5m2}) {
    if ((dtype == DType::f8e4m3 || dtype == DType::f8e5m2) && contains(name, pypto_c_type(named))) {
      dtype = named;
      stored.type_name = pypto_name(named);
    }
  }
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

std::string TaskDump::loop_info() const {
  std::string info;
  for (const Loop& loop : loops) info += fmt::format("{}{}={}", info.empty() ? "" : "@", loop.name, loop.index);
  return info;
}

bool begins_as_tdump(std::string_view content) { return content.size() >= 4 && form_of(content) != nullptr; }

StoredTaskDump parse_tdump(std::string_view content, std::string_view name) {
  const HeaderForm* form = form_of(content);
  if (form == nullptr) refuse("it does not start with any of the headers of a .tdump file");
  const DumpHeader header = newest_header(content, *form);
  if (header.rank < 0 || std::cmp_greater(header.rank, form->axes))
    refuse("its header gives {} axes, and has room for {}", header.rank, form->axes);
  const std::string_view type_name = pypto_name_of_code(header.dtype);
  if (type_name.empty()) refuse("its header gives the dtype {}, which no release has", header.dtype);
  const std::optional<DType> dtype = find_pypto_dtype(type_name);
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
                .box = {.dtype = dtype.value_or(DType::u8), .shape = axes(header.shape)},
                .offsets = axes(header.offsets),
                .raw_shape = axes(header.raw_shape)};
  for (const DumpHeader::Loop& loop : std::span(header.loops).first(header.loop_count))
    dump.loops.push_back({{loop.name, std::ranges::find(loop.name, '\0')}, loop.index});
  const std::size_t needed = bytes_of(dumped_as(dump.box.dtype), checked_count(dump.box.shape));
  if (const std::size_t present = content.size() - form->size; present != needed) {
    refuse("its header describes {} {} in {} bytes and {} follow it, so it is {}", type_name, to_string(dump.box.shape),
           needed, present, present < needed ? "truncated" : "damaged");
  }
  StoredTaskDump stored{std::move(dump), header.version, form->size, type_name, dtype.has_value()};
  read_tdump_name(name, stored);
  return stored;
}

TaskDump read_tdump(const Bytes& file, std::string_view name) {
  StoredTaskDump stored = parse_tdump(file.view, name);
  const std::string_view elements = file.view.substr(stored.header_size);
  Tensor& box = stored.task.box;
  if (box.dtype != DType::i4) {
    box = dense_tensor({elements, file.owner}, box.dtype, box.shape);
    return stored.task;
  }
  box = allocate(box.dtype, box.shape);
  std::fill_n(mutable_data(box), bytes_of(box.dtype, elements.size()), std::byte{});
  for (std::size_t i = 0; i < elements.size(); ++i) write_code(box.dtype, mutable_data(box), i, elements[i] & 0xF);
  return stored.task;
}

std::string tdump_name(const TaskDump& dump, std::int64_t sequence, std::string_view role) {
  return fmt::format("{}_{}_{}_{}_{}_{}_{}_{}_{}.tdump", dump.task_id, sequence, dump.call_magic, dump.root_hash,
                     dump.function_hash, dump.raw_magic, dump.timestamp, pypto_c_type(dump.box.dtype), role);
}

}  // namespace tileprobe::formats
