#include "formats/json_limits.h"

#include <filesystem>

#include "base/error.h"
#include "formats/wording.h"

namespace tileprobe::formats {
namespace {

constexpr std::size_t kMaxJsonMiB = 512, kMaxJsonValues = 16'000'000;

}  // namespace

void require_json_size(const std::string& path) {
  if (std::error_code error; std::filesystem::file_size(path, error) > kMaxJsonMiB << 20 && !error)
    refuse("{}: it is larger than the limit of {} MiB", printable(path), kMaxJsonMiB);
}

void require_parsable_json(std::string_view text) {
  if (text.size() > kMaxJsonMiB << 20) refuse("it is larger than the limit of {} MiB", kMaxJsonMiB);
  if (text.starts_with("\xFF\xFE")) refuse("it is UTF-16 text, and JSON must be saved as UTF-8");
  std::size_t commas = 0, depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      while (++at < text.size() && text[at] != '"') at += text[at] == '\\' ? 1 : 0;
    } else if (c == ',') {
      if (++commas > kMaxJsonValues) refuse("it has more than the limit of {} values", kMaxJsonValues);
    } else if (c == '[' || c == '{') {
      if (++depth > kMaxJsonLevels) refuse("it is nested deeper than the limit of {}", kMaxJsonLevels);
    } else if ((c == ']' || c == '}') && depth > 0) {
      --depth;
    }
  }
}

}  // namespace tileprobe::formats
