#include "formats/zip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <climits>

#include "formats/cursor.h"
#include "formats/limits.h"

namespace tileprobe::formats {
namespace {

constexpr std::string_view kLocalHeader = "PK\3\4";
constexpr std::string_view kDirectoryHeader = "PK\1\2";
constexpr std::string_view kEnd = "PK\5\6";
constexpr std::string_view kEnd64 = "PK\6\6";
constexpr std::string_view kEnd64Locator = "PK\6\7";
constexpr std::uint16_t kStored = 0;
constexpr std::uint16_t kDeflated = 8;
constexpr std::uint64_t kBestDeflateRatio = 1032;

[[noreturn]] void damaged() { refuse("the zip directory is damaged"); }

/// A cursor just past the signature of the record at `offset`.
Cursor record_at(std::string_view file, std::uint64_t offset, std::string_view signature) {
  Cursor cursor(file, "the zip archive");
  if (cursor.skip(offset).take(signature.size()) != signature) damaged();
  return cursor;
}

struct Directory {
  std::uint64_t entries;
  std::uint64_t offset;
};

Directory find_directory(std::string_view file) {
  constexpr std::size_t kLongestEnd = 22 + 0xffff;  // With its comment.
  constexpr std::size_t kLocatorSize = 20;
  const std::size_t tail = file.size() - std::min(file.size(), kLongestEnd);
  const std::size_t found = file.substr(tail).rfind(kEnd);
  if (found == std::string_view::npos) refuse("the zip archive has no directory at its end, so the file is truncated");
  const std::size_t end = tail + found;

  Cursor record = record_at(file, end, kEnd);
  const Directory narrow{.entries = record.skip(6).number(2), .offset = record.skip(4).number(4)};
  record.counted(2);
  if (end < kLocatorSize || !file.substr(end - kLocatorSize).starts_with(kEnd64Locator)) return narrow;
  record = record_at(file, record_at(file, end - kLocatorSize, kEnd64Locator).skip(4).number(8), kEnd64);
  return {.entries = record.skip(28).number(8), .offset = record.skip(8).number(8)};
}

/// Zip64 moves each field that is too large for 32 bits, in this order, into an extra record.
void widen(std::string_view extra, std::initializer_list<std::uint64_t*> fields) {
  constexpr std::uint64_t kZip64Tag = 1;
  for (Cursor records(extra, "the zip directory"); records.rest().size() >= 4;) {
    const std::uint64_t tag = records.number(2);
    Cursor values(records.counted(2), "the zip directory");
    if (tag != kZip64Tag) continue;
    for (std::uint64_t* field : fields) {
      if (*field == 0xffffffff) *field = values.number(8);
    }
  }
}

std::string_view packed_data(std::string_view file, std::uint64_t offset, std::uint64_t size) {
  Cursor header = record_at(file, offset, kLocalHeader);
  const std::uint64_t name_size = header.skip(22).number(2);
  const std::uint64_t extra_size = header.number(2);
  return header.skip(name_size + extra_size).take(size);
}

ZipEntry next_entry(Cursor& directory, const Bytes& file) {
  if (directory.take(kDirectoryHeader.size()) != kDirectoryHeader) damaged();
  if ((directory.skip(4).number(2) & 1) != 0) refuse("the zip archive is encrypted");
  ZipEntry entry;
  entry.method = directory.number(2);
  entry.crc = directory.skip(4).number(4);
  std::uint64_t packed_size = directory.number(4);
  entry.size = directory.number(4);
  const std::uint64_t name_size = directory.number(2);
  const std::uint64_t extra_size = directory.number(2);
  const std::uint64_t comment_size = directory.number(2);
  std::uint64_t offset = directory.skip(8).number(4);
  entry.name = directory.take(name_size);
  widen(directory.take(extra_size), {&entry.size, &packed_size, &offset});
  directory.skip(comment_size);

  entry.packed = {packed_data(file.view, offset, packed_size), file.owner};
  if (entry.method == kStored && entry.size != packed_size) damaged();
  if (entry.method == kDeflated && entry.size / kBestDeflateRatio > packed_size) damaged();
  return entry;
}

void inflate_exactly(std::string_view packed, char* out, std::size_t size) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.next_out = reinterpret_cast<Bytef*>(out);
  int status = Z_OK;
  while (status == Z_OK) {
    stream.avail_in = std::min<std::size_t>(packed.size() - stream.total_in, UINT_MAX);
    stream.avail_out = std::min<std::size_t>(size - stream.total_out, UINT_MAX);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  const bool whole = status == Z_STREAM_END && stream.total_out == size;
  inflateEnd(&stream);
  if (!whole) refuse("the compressed data are damaged");
}

}  // namespace

Bytes ZipEntry::extract(Copies& copies) const {
  if (method != kStored && method != kDeflated) {
    refuse("the data are compressed by zip method {}, and only deflate is supported", method);
  }
  Bytes content = packed;
  if (method == kDeflated) content = copies.make(size, [&](char* out) { inflate_exactly(packed.view, out, size); });
  // torch.save can be told to leave checksums at 0.
  if (crc != 0 && crc != crc32_z(0, reinterpret_cast<const Bytef*>(content.view.data()), size)) {
    refuse("the checksum is wrong, so the file is damaged");
  }
  return content;
}

bool is_zip(std::string_view content) { return content.starts_with(kLocalHeader) || content.starts_with(kEnd); }

std::vector<ZipEntry> list_zip(const Bytes& file) {
  const auto [count, offset] = find_directory(file.view);
  if (count > kMaxTensors) refuse("the zip archive has {} entries, and the limit is {}", count, kMaxTensors);
  Cursor directory(file.view, "the zip directory");
  directory.skip(offset);

  std::vector<ZipEntry> entries;
  std::uint64_t packed = 0;
  std::uint64_t inflated = 0;
  while (entries.size() < count) {
    const ZipEntry& entry = entries.emplace_back(next_entry(directory, file));
    packed += entry.packed.view.size();
    if (packed > file.view.size()) refuse("the entries of the zip archive overlap");
    if (entry.method == kDeflated) inflated += entry.size;
    if (inflated > kMaxUnpackedGiB << 30) refuse("it unpacks to more than the limit of {} GiB", kMaxUnpackedGiB);
  }
  if (directory.rest().starts_with(kDirectoryHeader)) damaged();  // More entries than it counts.
  return entries;
}

}  // namespace tileprobe::formats
