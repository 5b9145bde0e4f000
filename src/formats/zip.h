#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/elements.h"

namespace tileprobe::formats {

struct ZipEntry {
  std::string_view name;
  Bytes packed;
  std::uint64_t size = 0;
  std::uint32_t crc = 0;
  std::uint16_t method = 0;

  /// The content, with its checksum verified. A stored entry is not copied.
  [[nodiscard]] Bytes extract(Copies& copies) const;
};

bool is_zip(std::string_view content);

/// The entries of a zip or zip64 archive, in the order of its directory. Their sizes are within the limits.
std::vector<ZipEntry> list_zip(const Bytes& file);

}  // namespace tileprobe::formats
