#include "toolchain/cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "base/error.h"
#include "base/file.h"

namespace tileprobe {
namespace {

namespace fs = std::filesystem;

// The folder may hold the user's files too: only names like these are ever removed.
constexpr std::string_view kEntryExtension = ".tileprobe-object";
constexpr std::string_view kScratchPrefix = "tileprobe-scratch-";
constexpr auto kLongestBuild = std::chrono::hours(6);

fs::path from_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path temporary_files() {
  std::error_code error;
  const fs::path folder = fs::temp_directory_path(error);
  return error ? "/tmp" : folder;
}

fs::path preferred_folder() {
  if (fs::path folder = from_variable("TILEPROBE_CACHE"); !folder.empty()) return fs::absolute(folder);
  if (const fs::path folder = from_variable("XDG_CACHE_HOME"); folder.is_absolute()) return folder / "tileprobe";
  if (const fs::path folder = from_variable("HOME"); folder.is_absolute()) return folder / ".cache" / "tileprobe";
  return {};
}

bool make_writable_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  return fs::is_directory(folder, error) && access(folder.c_str(), R_OK | W_OK | X_OK) == 0;
}

// We run what the cache holds, so in a shared place it must be ours alone.
bool make_private_folder(const fs::path& folder) {
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status{};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::string checksum(const std::string& key, std::string_view contents) {
  return Digest().add(key).add(contents).hex();
}

}  // namespace

Digest& Digest::add(std::string_view text) {
  constexpr __uint128_t kPrime = (__uint128_t{1} << 88) | 0x13b;
  __uint128_t state = (state_ ^ text.size()) * kPrime;
  for (const unsigned char byte : text) state = (state ^ byte) * kPrime;
  state_ = state;
  return *this;
}

std::string Digest::hex() const {
  return fmt::format("{:016x}{:016x}", static_cast<std::uint64_t>(state_ >> 64), static_cast<std::uint64_t>(state_));
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  for (const fs::path& place : {parent, temporary_files()}) {
    std::string name = place / fmt::format("{}XXXXXX", kScratchPrefix);
    if (place.empty() || mkdtemp(name.data()) == nullptr) continue;
    path_ = fs::absolute(name);
    return;
  }
  refuse("there is no folder to compile in ({}): set TILEPROBE_CACHE to one that can be written", std::strerror(errno));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Cache Cache::from_environment() {
  if (const fs::path folder = preferred_folder(); make_writable_folder(folder)) return Cache(folder);
  const fs::path fallback = temporary_files() / fmt::format("tileprobe-cache-{}", geteuid());
  return Cache(make_private_folder(fallback) ? fallback : fs::path());
}

fs::path Cache::entry(const std::string& key) const { return folder_ / (key + std::string(kEntryExtension)); }

std::optional<std::string> Cache::find(const std::string& key) const try {
  std::error_code ignored;
  if (folder_.empty() || !fs::is_regular_file(entry(key), ignored)) return std::nullopt;
  const std::string stored = read_file(entry(key));
  std::string contents = stored.substr(0, stored.size() - std::min(stored.size(), Digest().hex().size()));
  if (stored.substr(contents.size()) != checksum(key, contents)) return std::nullopt;
  fs::last_write_time(entry(key), fs::file_time_type::clock::now(), ignored);
  return contents;
} catch (const InputError&) {
  return std::nullopt;
}

void Cache::publish(const std::string& key, const std::string& contents) const try {
  if (folder_.empty()) return;
  trim();
  const ScratchFolder draft = scratch();
  write_file(draft / key, contents + checksum(key, contents));
  std::error_code ignored;
  fs::rename(draft / key, entry(key), ignored);
} catch (const InputError&) {
  // The caller has the contents; only the next run is slower.
}

void Cache::trim() const {
  std::error_code ignored;  // Another process may be removing the same files.
  std::vector<std::pair<fs::file_time_type, std::string>> entries;
  for (fs::directory_iterator file(folder_, ignored), end; file != end; file.increment(ignored)) {
    const fs::file_time_type used = file->last_write_time(ignored);
    if (ignored) continue;
    if (file->path().extension() == kEntryExtension) {
      entries.emplace_back(used, file->path());
    } else if (file->path().filename().string().starts_with(kScratchPrefix) &&
               used < fs::file_time_type::clock::now() - kLongestBuild) {
      fs::remove_all(file->path(), ignored);
    }
  }
  std::ranges::sort(entries, std::greater());
  std::uintmax_t total = 0;
  for (const auto& [used, file] : entries) {
    const std::uintmax_t size = fs::file_size(file, ignored);
    if (!ignored && (total += size) > capacity_) fs::remove(file, ignored);
  }
}

}  // namespace tileprobe
