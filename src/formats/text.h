#pragma once

#include <string_view>

#include "formats/read.h"

namespace tileprobe::formats {

/// Whether the content begins as text does, in any encoding that we read.
bool is_text(std::string_view content);

/// Whether text holds numbers rather than prose, judged by its beginning.
bool is_mostly_numbers(std::string_view content);

/// A table of numbers, or a printed array. Without a dtype in `layout` it is bool, int64 or uint64 if that holds
/// every value as written, and fp64 otherwise.
Tensor read_text(std::string_view content, const RawLayout& layout);

}  // namespace tileprobe::formats
