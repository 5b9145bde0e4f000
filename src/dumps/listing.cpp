#include "dumps/listing.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <set>

#include "base/error.h"
#include "formats/wording.h"

namespace tileprobe::dumps {
namespace {

constexpr int kDeepestFolder = 32;

class Walker {
 public:
  Walker(std::vector<Skipped>& skipped, const std::function<bool(std::string)>& visit)
      : skipped_(skipped), visit_(visit) {}

  /// False once the visitor has had enough.
  bool walk(std::string folder, int depth) {
    std::vector<std::string> files, folders;
    if (depth > kDeepestFolder) {
      skipped_.push_back({folder, fmt::format("it lies more than {} folders deep", kDeepestFolder)});
      return true;
    }
    if (!folder.ends_with('/')) folder += '/';
    list(folder, files, folders);
    const auto by_version = [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; };
    std::ranges::sort(files, by_version);
    std::ranges::sort(folders, by_version);
    return std::ranges::all_of(files, [&](const std::string& file) { return visit_(folder + file); }) &&
           std::ranges::all_of(folders, [&](const std::string& inner) { return walk(folder + inner, depth + 1); });
  }

 private:
  void list(const std::string& folder, std::vector<std::string>& files, std::vector<std::string>& folders) {
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(folder.c_str()), ::closedir);
    struct stat status{};
    if (!stream || ::fstat(::dirfd(stream.get()), &status) != 0)
      return skipped_.push_back({folder, std::strerror(errno)});
    if (!seen_.emplace(status.st_dev, status.st_ino).second) return;  // A link leads to nothing new.
    while (const dirent* entry = ::readdir(stream.get())) {
      if (entry->d_name[0] == '.') continue;
      status.st_mode = DTTOIF(entry->d_type);
      const bool is_unknown = entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;
      if (is_unknown && ::fstatat(::dirfd(stream.get()), entry->d_name, &status, 0) != 0) {
        skipped_.push_back({folder + entry->d_name, std::strerror(errno)});
      } else if (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)) {
        (S_ISDIR(status.st_mode) ? folders : files).emplace_back(entry->d_name);
      } else {
        skipped_.push_back({folder + entry->d_name, "it is not an ordinary file"});  // A pipe could wait for ever.
      }
    }
  }

  std::vector<Skipped>& skipped_;
  const std::function<bool(std::string)>& visit_;
  std::set<std::pair<dev_t, ino_t>> seen_;
};

}  // namespace

bool is_folder(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) refuse("cannot read {}: {}", formats::printable(path), std::strerror(errno));
  return S_ISDIR(status.st_mode);
}

void walk_files(const std::string& folder, std::vector<Skipped>& skipped,
                const std::function<bool(std::string)>& visit) {
  Walker(skipped, visit).walk(folder, 0);
}

std::vector<std::string> list_files(const std::string& path, std::vector<Skipped>& skipped) {
  if (!is_folder(path)) return {path};
  std::vector<std::string> files;
  walk_files(path, skipped, [&](std::string file) {
    files.push_back(std::move(file));
    return true;
  });
  return files;
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace tileprobe::dumps
