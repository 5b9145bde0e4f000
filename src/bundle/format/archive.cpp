#include "bundle/format/archive.h"

#include <zlib.h>

#include "base/error.h"
#include "bundle/format/format.h"
#include "formats/zip.h"

namespace tileprobe::bundle {
namespace {

constexpr std::uint64_t kZipVersion = 20;
constexpr std::uint64_t kUtf8Names = 1 << 11;
constexpr std::uint64_t kFirstDate = 1 << 5 | 1;  // 1 January 1980
constexpr std::size_t kMostEntries = 0xFFFE;
constexpr std::size_t kLargestManifestMiB = 64;
constexpr std::size_t kHeadersOfEntry = 30 + 46;
constexpr std::size_t kEndRecord = 22;

struct ZipField {
  std::uint64_t value;
  int bytes;
};

std::string packed(std::initializer_list<ZipField> fields) {
  std::string text;
  for (const auto& [value, bytes] : fields) {
    for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> 8 * i);
  }
  return text;
}

}  // namespace

std::string zip_of(const Entries& entries) {
  std::size_t total = kEndRecord;
  for (const auto& [name, content] : entries) total += kHeadersOfEntry + 2 * name.size() + content.view.size();
  if (total >= UINT32_MAX) refuse("the bundle would take {} MiB, and the limit is 4 GiB", total >> 20);
  if (entries.size() > kMostEntries) refuse("the bundle would hold more than {} files", kMostEntries);

  std::string file;
  std::string directory;
  file.reserve(total);
  for (const auto& [name, content] : entries) {
    const std::size_t size = content.view.size();
    const std::uint64_t crc = crc32_z(0, reinterpret_cast<const Bytef*>(content.view.data()), size);
    const std::string header = packed({{kZipVersion, 2}, {kUtf8Names, 2}, {0, 4}, {kFirstDate, 2}, {crc, 4}}) +
                               packed({{size, 4}, {size, 4}, {name.size(), 2}, {0, 2}});
    directory.append("PK\1\2").append(packed({{kZipVersion, 2}})).append(header);
    directory.append(packed({{0, 6}, {0, 4}, {file.size(), 4}})).append(name);
    file.append("PK\3\4").append(header).append(name).append(content.view);
  }
  const std::string end =
      packed({{0, 4}, {entries.size(), 2}, {entries.size(), 2}, {directory.size(), 4}, {file.size(), 4}, {0, 2}});
  file.append(directory).append("PK\5\6").append(end);
  return file;
}

Entries unzip(const Bytes& file) {
  formats::Copies copies(file);
  Entries entries;
  for (const formats::ZipEntry& entry : formats::list_zip(file)) {
    if (entry.name.ends_with('/')) continue;
    if (entry.name == kManifestEntry && entry.size > kLargestManifestMiB << 20)
      refuse("its manifest is larger than {} MiB", kLargestManifestMiB);
    if (!entries.emplace(entry.name, entry.extract(copies)).second) refuse("it holds two files of one name");
  }
  return entries;
}

}  // namespace tileprobe::bundle
