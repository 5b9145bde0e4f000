#include "report/paths.h"

#include <unistd.h>

#include <array>
#include <climits>

namespace tileprobe {
namespace {

std::string with_slash(const std::string& folder) { return folder.ends_with('/') ? folder : folder + '/'; }

}  // namespace

std::string working_folder() {
  std::array<char, PATH_MAX> folder{};
  return getcwd(folder.data(), folder.size()) != nullptr ? folder.data() : "";
}

std::string shorten_path(const std::string& file, const std::string& folder) {
  if (folder.empty()) return file;
  const std::string prefix = with_slash(folder);
  return file.starts_with(prefix) ? file.substr(prefix.size()) : file;
}

std::string lengthen_path(const std::string& file, const std::string& folder) {
  // Python names code that has no file "<string>".
  if (folder.empty() || file.empty() || file.starts_with('/') || file.starts_with('<')) return file;
  return with_slash(folder) + file;
}

}  // namespace tileprobe
