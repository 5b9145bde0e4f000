#include "base/source.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"

namespace tileprobe {

std::string source_of(const std::string& file) {
  constexpr std::size_t kLargestSource = std::size_t{64} << 20;
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  if (static_cast<std::size_t>(status.st_size) > kLargestSource) return {};
  try {
    return read_file(file);
  } catch (const InputError&) {
    return {};
  }
}

std::string_view line_in(std::string_view source, int number) {
  if (number < 1) return {};
  if (source.starts_with("\uFEFF")) source.remove_prefix(3);
  for (; number > 1 && !source.empty(); --number)
    source.remove_prefix(std::min(source.find('\n'), source.size() - 1) + 1);
  source = source.substr(0, source.find('\n'));
  return source.substr(0, source.find_last_not_of(" \t\r") + 1);
}

}  // namespace tileprobe
