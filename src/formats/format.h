#pragma once

// The formats of tensor files. To add one, write its reader, and a row in format.cpp.

#include <span>
#include <string_view>
#include <vector>

#include "formats/elements.h"
#include "formats/read.h"

namespace tileprobe::formats {

struct Format {
  std::vector<std::string_view> extensions;
  /// Whether the content is of this format, though perhaps damaged. Null if nothing in a file says so.
  bool (*has_signature)(std::string_view content);
  std::vector<NamedTensor> (*read)(const Bytes& file, const RawLayout& layout, Copies& copies);
};

/// Those whose files say what they are.
std::span<const Format> signed_formats();

const Format& text_format();
const Format& raw_format();

}  // namespace tileprobe::formats
