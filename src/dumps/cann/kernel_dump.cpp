#include "dumps/cann/kernel_dump.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "dumps/elements.h"
#include "dumps/listing.h"
#include "formats/cursor.h"
#include "formats/elements.h"

namespace tileprobe::dumps {
namespace {

using formats::Cursor;

constexpr std::size_t kMagicOffset = 16;
constexpr std::string_view kWorkspaceMagic = "\xcd\xbc\xa5\x5a";
constexpr std::string_view kRingMagic = "\x86\xae";
constexpr std::size_t kWorkspaceHeader = 32;
constexpr std::size_t kRingHeader = 56;
constexpr std::size_t kUsualBlock = 1 << 20;
constexpr std::uint64_t kRanOutOfRoom = 7;
constexpr std::size_t kRecordRank = 8;

enum class Tag : std::uint32_t {
  print = 1,
  tensor = 2,
  shape = 3,
  assertion = 4,
  core_type = 5,
  time_stamp = 6,
  simt_print = 0xF0E00F0E,
  simt_assertion = 0xF0F00F0F,
};

// Not the numbers of an operator dump.
constexpr std::pair<std::uint64_t, DType> kKernelTypes[] = {
    {0, DType::f32},     {1, DType::f16},      {2, DType::i8},    {3, DType::i32},   {4, DType::u8},
    {6, DType::i16},     {7, DType::u16},      {8, DType::u32},   {9, DType::i64},   {10, DType::u64},
    {11, DType::f64},    {12, DType::boolean}, {27, DType::bf16}, {34, DType::hif8}, {35, DType::f8e5m2},
    {36, DType::f8e4m3}, {37, DType::f8e8m0},
};
constexpr std::string_view kPositions[] = {"GM", "UB", "L1", "L0A", "L0B", "L0C", "BIAS", "FIXBUF"};
constexpr std::string_view kRingCores[] = {"AIC", "AIV", "SIMT"};

bool has_magic(std::string_view block, std::string_view magic) {
  return block.size() > kMagicOffset && block.substr(kMagicOffset).starts_with(magic);
}

/// Two bytes could be chance, so the kind of core and the counts must make sense too.
bool is_ring(std::string_view content) {
  if (!has_magic(content, kRingMagic) || content.size() < kWorkspaceHeader) return false;
  Cursor header(content, "its header");
  return header.skip(4).number(4) <= UINT16_MAX && header.number(4) <= UINT16_MAX &&
         header.skip(6).number(2) < std::size(kRingCores);
}

Shape shape_record(Cursor& record) {
  const std::uint64_t rank = record.number(4);
  if (rank > kRecordRank) refuse("a shape has {} axes, and room for {}", rank, kRecordRank);
  Shape shape;
  for (std::size_t i = 0; i < kRecordRank; ++i) shape.push_back(static_cast<std::int64_t>(record.number(4)));
  shape.resize(rank);
  return shape;
}

/// Reads the blocks of one file.
class BlockReader {
 public:
  BlockReader(const std::string& path, std::string_view file, Catalog& catalog)
      : path_(path), file_(file), catalog_(catalog), probes_(path) {}

  void read_ring(std::string_view block) {
    Cursor header(block, "its header");
    is_ring_ = true;
    number_ = header.skip(4).number(4);
    core_ = fmt::format("{}-{}", kRingCores[header.skip(10).number(2)], number_);
    read_records(Cursor(block, "its header").skip(kRingHeader).rest());
  }

  /// Gives the block's size.
  std::size_t read_workspace(std::string_view block) {
    Cursor header(block, "a block's header");
    const std::uint64_t size = header.number(4);
    core_ = std::to_string(number_ = header.number(4));
    const std::uint64_t free = header.skip(4).number(4);
    if (header.skip(4).number(4) == kRanOutOfRoom) skip("its buffer was full, so the rest was lost");
    if (size < kWorkspaceHeader || free > size - kWorkspaceHeader)
      refuse("a block of {} bytes has {} free, so the file is damaged", size, free);
    header.skip(8);
    const std::size_t used = size - free - kWorkspaceHeader;
    if (read_records(header.rest().substr(0, used)) && used > header.rest().size()) skip("the file is truncated");
    return size;
  }

 private:
  void skip(std::string_view reason) {
    catalog_.skipped.push_back({path_, fmt::format("on core {}, {}", core_, reason)});
  }

  bool read_records(std::string_view bytes) {
    shape_.clear();
    try {
      for (Cursor records(bytes, "a record"); !records.rest().empty();) {
        const auto tag = static_cast<Tag>(records.number(4));
        read_record(tag, Cursor(records.counted(4), "a record"));
      }
      return true;
    } catch (const InputError& cause) {
      skip(cause.what());
      return false;
    }
  }

  void read_record(Tag tag, Cursor record) {
    const auto print = [&](std::string text) { catalog_.prints.push_back({.core = core_, .text = std::move(text)}); };
    if (tag == Tag::print || tag == Tag::assertion) {
      print(format_print(record.skip(is_ring_ ? 8 : 0).rest()));
    } else if (tag == Tag::simt_print || tag == Tag::simt_assertion) {
      print(format_print(record.skip(40).rest()));
    } else if (tag == Tag::tensor) {
      read_tensor(record);
    } else if (tag == Tag::shape) {
      shape_ = shape_record(record);
    } else if (tag == Tag::core_type && !is_ring_) {
      const std::uint64_t type = record.skip(2).number(1);
      if (type == 1 || type == 2) core_ = fmt::format("{}-{}", kRingCores[type - 1], number_);
    } else if (tag == Tag::time_stamp) {
      const std::uint64_t id = record.number(4), cycle = record.skip(4).number(8), pc = record.number(8);
      print(fmt::format("time stamp {}: cycle {}, pc {:#x}\n", id, cycle, pc));
    }
  }

  void read_tensor(Cursor record) {
    const std::uint64_t address = record.number(4), code = record.number(4), desc = record.number(4);
    const std::uint64_t position = record.skip(4).number(is_ring_ ? 2 : 4);
    Entry entry = probes_.next(core_, static_cast<std::int64_t>(desc));
    entry.address = address;
    entry.position = position < std::size(kPositions) ? std::string(kPositions[position]) : std::to_string(position);
    entry.shape = std::exchange(shape_, {});
    if (is_ring_) {
      if (Shape own = shape_record(record.skip(2)); !own.empty()) entry.shape = std::move(own);
      record.skip(4);
    }
    const auto* const type = std::ranges::find(kKernelTypes, code, &std::pair<std::uint64_t, DType>::first);
    if (type != std::end(kKernelTypes)) entry.dtype = type->second;
    if (!entry.dtype) entry.type_name = fmt::format("type {}", code);

    const std::size_t width = entry.dtype ? bytes_of(*entry.dtype, 1) : 1;
    const std::uint64_t size = record.number(4) * (is_ring_ ? 1 : width);
    const std::string_view elements = size == 0 ? record.rest() : record.take(size);
    const auto count = static_cast<std::int64_t>(elements.size() / width);
    if (entry.shape.empty()) entry.shape = {count};
    if (entry.dtype && count < formats::checked_count(entry.shape)) entry.dumped = count;
    const std::int64_t begin = elements.data() - file_.data();
    place_elements(entry, path_, {begin, begin + std::ssize(elements)});
    catalog_.entries.push_back(std::move(entry));
  }

  const std::string& path_;
  std::string_view file_;
  Catalog& catalog_;
  Probes probes_;
  bool is_ring_ = false;
  std::uint64_t number_ = 0;
  std::string core_;
  Shape shape_;  ///< For the next tensor.
};

}  // namespace

Probes::Probes(const std::string& path) : file_(file_name(path)) {}

Entry Probes::next(const std::string& core, std::int64_t desc) {
  const std::int64_t occurrence = seen_[{core, desc}]++;
  return {.run = core.empty() ? file_ : fmt::format("{}.{}", file_, core),
          .role = Role::probe,
          .index = occurrence,
          .name = fmt::format("{}.{}", desc, occurrence),
          .core = core,
          .desc = desc};
}

bool is_kernel_dump(const std::string& /*path*/, std::string_view content) {
  constexpr std::size_t kMostCores = 128;
  // A core that did not run leaves its block unmarked.
  for (std::size_t at = 0; at < std::min(content.size(), kMostCores * kUsualBlock); at += kUsualBlock) {
    if (has_magic(content.substr(at), kWorkspaceMagic)) return true;
  }
  return is_ring(content);
}

void read_kernel_dump(const std::string& path, const Bytes& content, Catalog& catalog) {
  read_kernel_records(path, content.view, {0, std::ssize(content.view)}, catalog);
}

void read_kernel_records(const std::string& path, std::string_view file, Range blocks, Catalog& catalog) {
  BlockReader reader(path, file, catalog);
  std::string_view rest = file.substr(blocks.begin, blocks.size());
  try {
    if (is_ring(rest)) return reader.read_ring(rest);
    for (std::size_t size = kUsualBlock; !rest.empty(); rest.remove_prefix(std::min(size, rest.size()))) {
      if (has_magic(rest, kWorkspaceMagic)) size = reader.read_workspace(rest);
    }
  } catch (const InputError& cause) {
    catalog.skipped.push_back({path, cause.what()});
  }
}

}  // namespace tileprobe::dumps
