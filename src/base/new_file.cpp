#include "base/new_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/file.h"

namespace tileprobe {
namespace {

constexpr std::size_t kSmallPiece = 16 << 10;

/// Calls `create` with hidden names beside `path` until one is new. Empty if it fails for another reason.
std::string created_beside(const std::string& path, const auto& create) {
  static std::atomic<unsigned> serial = 0;
  do {  // Another machine's process may have our number.
    std::string name = fmt::format("{}.tileprobe-{}-{}.tmp", folder_of(path), ::getpid(), serial++);
    if (create(name.c_str())) return name;
  } while (errno == EEXIST);
  return "";
}

/// A file with no name is made without its folder's lock, needs no renaming, and leaves nothing after a kill.
/// Some file systems, such as NFS, have none.
int open_unnamed(const std::string& path) {
  static const bool can_be_named = ::access("/proc/self/fd", X_OK) == 0;
  if (!can_be_named) return -1;
  return ::open(fmt::format("{}.", folder_of(path)).c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
}

bool give_name(int descriptor, const char* path) {
  if (::linkat(descriptor, "", AT_FDCWD, path, AT_EMPTY_PATH) == 0) return true;
  if (errno == EEXIST) return false;
  // Before Linux 6.10, that takes a privilege.
  return ::linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", descriptor).c_str(), AT_FDCWD, path, AT_SYMLINK_FOLLOW) ==
         0;
}

}  // namespace

NewFile::NewFile(std::string path) : path_(std::move(path)), descriptor_(open_unnamed(path_)) {
  if (descriptor_ >= 0) return;
  scratch_ = created_beside(path_, [&](const char* name) {
    descriptor_ = ::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return descriptor_ >= 0;
  });
  if (scratch_.empty()) fail();
}

NewFile::~NewFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!scratch_.empty()) ::unlink(scratch_.c_str());
}

NewFile& NewFile::write(std::string_view bytes) {
  if (pending_.size() + bytes.size() > kSmallPiece) flush();
  if (bytes.size() > kSmallPiece) {
    put(bytes);
  } else {
    pending_ += bytes;
  }
  return *this;
}

NewFile& NewFile::copy(std::string_view bytes, const std::string& source, std::int64_t offset) {
  if (bytes.size() <= 4 * kSmallPiece) return write(bytes);
  flush();
  const int from = ::open(source.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (from < 0) return write(bytes);
  off64_t place = offset;
  for (ssize_t copied = 0; (copied = ::copy_file_range(from, &place, descriptor_, nullptr, bytes.size(), 0)) > 0;)
    bytes.remove_prefix(copied);
  ::close(from);
  return write(bytes);  // What the kernel would not copy, as between two file systems.
}

NewFile& NewFile::skip(std::size_t size) {
  flush();
  const off_t end = ::lseek(descriptor_, static_cast<off_t>(size), SEEK_CUR);
  if (end < 0 || ::ftruncate(descriptor_, end) != 0) fail();
  return *this;
}

NewFile& NewFile::set_permissions(unsigned mode) {
  ::fchmod(descriptor_, mode);
  return *this;
}

void NewFile::commit() {
  flush();
  if (scratch_.empty()) {
    const auto link = [&](const char* name) { return give_name(descriptor_, name); };
    scratch_ = link(path_.c_str()) ? path_ : created_beside(path_, link);  // A link replaces nothing.
  }
  if (scratch_.empty() || ::close(std::exchange(descriptor_, -1)) != 0) fail();
  if (scratch_ != path_ && ::rename(scratch_.c_str(), path_.c_str()) != 0) fail();
  scratch_.clear();
}

void NewFile::flush() {
  put(pending_);
  pending_.clear();
}

void NewFile::put(std::string_view bytes) {
  if (!write_all(descriptor_, bytes)) fail();
}

void NewFile::fail() const {
  const int error = errno;
  refuse("cannot write {}: {}", path_, std::strerror(error));
}

}  // namespace tileprobe
