#pragma once

#include <string_view>

#include "formats/format.h"

namespace tileprobe::formats {

/// The format that a file's name promises, or null.
const Format* format_by_extension(std::string_view path);

/// The format of the content; the name decides only where the content cannot. Refuses an empty file, a file of a
/// foreign kind, and one that lacks the signature that its name promises.
const Format& detect_format(std::string_view path, std::string_view content);

}  // namespace tileprobe::formats
