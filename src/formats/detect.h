#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tileprobe::formats {

enum class Format : std::uint8_t { npy, zip, torch_legacy, safetensors, text, raw };

/// The format that a file's name promises, if any.
std::optional<Format> format_by_extension(std::string_view path);

/// The format of the content; the name decides only where the content cannot. Refuses an empty file, a file of a
/// foreign kind, and one that lacks the signature that its name promises.
Format detect_format(std::string_view path, std::string_view content);

}  // namespace tileprobe::formats
