#include "verify/staged_folder.h"

#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/utf8.h"
#include "formats/wording.h"
#include "tensor/layout.h"
#include "verify/clock.h"

namespace tileprobe::verify {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestName = 200;

fs::path& last_output_path() {
  static fs::path path;
  return path;
}

void require_written(const std::error_code& error, const fs::path& path) {
  if (error)
    refuse("cannot write the verification's results to {}: {}", formats::printable(path.native()), error.message());
}

std::error_code write_new(const fs::path& path, std::string_view content) {
  std::FILE* file = std::fopen(path.c_str(), "wbx");
  const bool is_written = file != nullptr && std::fwrite(content.data(), 1, content.size(), file) == content.size();
  const bool is_closed = file != nullptr && std::fclose(file) == 0;
  return is_written && is_closed ? std::error_code() : std::error_code(errno, std::generic_category());
}

void move_into_place(const fs::path& from, const fs::path& to) {
  std::error_code error;
  if (!fs::is_directory(to, error)) {
    fs::rename(from, to, error);
    return require_written(error, to);
  }
  const std::vector<fs::directory_entry> entries(fs::directory_iterator(from, error), {});
  require_written(error, to);
  for (const fs::directory_entry& entry : entries) move_into_place(entry, to / entry.path().filename());
  fs::remove(from, error);
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

StagedFolder::StagedFolder(const fs::path& path) {
  std::error_code error;
  path_ = fs::absolute(path, error);
  require_written(error, path);
  hidden_ = path_.parent_path() / fmt::format(".{}.{}.partial", path_.filename().native(), ::getpid());
  fs::create_directories(hidden_, error);
  require_written(error, path_.parent_path());
}

void StagedFolder::discard() {
  std::error_code ignored;
  fs::remove_all(hidden_, ignored);
}

void StagedFolder::make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(hidden_ / folder, error);
  require_written(error, path_ / folder);
}

void StagedFolder::write(const fs::path& file, std::string_view content) {
  make_folder(file.parent_path());
  require_written(write_new(hidden_ / file, content), path_ / file);
}

void StagedFolder::write(const fs::path& file, const Tensor& tensor) {
  const Tensor dense = packed(tensor);
  write(file, std::string_view(data_as<char>(dense), bytes_of(dense.dtype, dense.count())));
}

bool StagedFolder::link(const fs::path& file, const fs::path& written) {
  std::error_code error;
  fs::create_hard_link(hidden_ / written, hidden_ / file, error);
  return !error;
}

void StagedFolder::commit() { move_into_place(hidden_, path_); }

fs::path new_output_path() {
  fs::path base = variable("TILE_FWK_OUTPUT_DIR");
  const fs::path work = variable("ASCEND_WORK_PATH");
  if (base.empty()) base = work.empty() ? "output" : work / "pypto";
  char host[HOST_NAME_MAX + 1] = {};
  ::gethostname(host, HOST_NAME_MAX);
  fs::path path = base / fmt::format("output_{}_{}_{}", folder_stamp(), ::getpid(), safe_file_name(host));
  std::error_code ignored;
  last_output_path() = fs::absolute(path, ignored);
  return path;
}

fs::path last_output_folder() {
  if (std::error_code ignored; !fs::is_directory(last_output_path(), ignored)) StagedFolder(new_output_path()).commit();
  return last_output_path();
}

std::string safe_file_name(std::string_view text) {
  std::string name;
  while (!text.empty() && name.size() < kLongestName) {
    const std::size_t length = printable_length(text);
    const bool is_safe = length > 0 && text[0] != '/' && (text[0] != '.' || !name.empty());
    name += is_safe ? text.substr(0, length) : "_";
    text.remove_prefix(is_safe ? length : 1);
  }
  return name.empty() ? "_" : name;
}

}  // namespace tileprobe::verify
