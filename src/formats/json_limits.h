#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tileprobe::formats {

inline constexpr std::size_t kMaxJsonLevels = 64;

/// Refuses, with its path, a file past the size below. For a caller that would go through the bytes before it parses.
void require_json_size(const std::string& path);

/// Refuses, before a parser builds a tree many times its size, JSON past 512 MiB, 16,000,000 values or 64 levels.
/// It refuses UTF-16 too, in which a parser would only see a stray byte.
void require_parsable_json(std::string_view text);

}  // namespace tileprobe::formats
