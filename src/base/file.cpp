#include "base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/mapping.h"
#include "base/new_file.h"

namespace tileprobe {
namespace {

constexpr std::size_t kMaxCopiedGiB = 4;
constexpr std::size_t kLargestCopied = 16 << 10;  // Mapping a smaller file costs more than reading it.

class Descriptor {
 public:
  Descriptor(const std::string& path, int flags) : fd_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (fd_ >= 0) ::close(fd_);
  }

  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_;
};

struct Unmapper {
  char* start;
  std::size_t size;

  void operator()(void* /*mapped*/) const { ::munmap(start, size); }
};

[[noreturn]] void cannot(std::string_view verb, const std::string& path, int error = errno) {
  refuse("cannot {} {}: {}", verb, path, std::strerror(error));
}

struct stat readable_status(const Descriptor& file, const std::string& path) {
  struct stat status{};
  if (file.get() < 0 || ::fstat(file.get(), &status) != 0) cannot("read", path);
  if (S_ISDIR(status.st_mode)) refuse("cannot read {}: it is a folder, not a file", path);
  if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) refuse("cannot read {}: it is a device, not a file", path);
  return status;
}

void require_copiable(std::size_t bytes, const std::string& path) {
  if (bytes > kMaxCopiedGiB << 30) refuse("cannot read {}: it is over {} GiB", path, kMaxCopiedGiB);
}

std::string read_to_end(const Descriptor& file, const std::string& path) {
  std::string content;
  char block[1 << 16];
  while (const ssize_t got = ::read(file.get(), block, sizeof block)) {
    if (got < 0) cannot("read", path);
    require_copiable(content.size() + got, path);
    content.append(block, got);
  }
  return content;
}

/// Whether the path names an open stream, which may well be a redirection to a file that must not be replaced.
bool names_stream(std::string_view path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/");
}

std::string behind_links(const std::string& path) {
  char resolved[PATH_MAX];
  struct stat status{};
  const bool is_link = ::lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode);
  return is_link && ::realpath(path.c_str(), resolved) != nullptr ? resolved : path;
}

}  // namespace

Bytes map_file(const std::string& path) {
  const Descriptor file(path, O_RDONLY);
  const struct stat status = readable_status(file, path);
  const auto size = static_cast<std::size_t>(status.st_size);
  if (S_ISREG(status.st_mode) && size > kLargestCopied) {
    void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (start == MAP_FAILED && errno == ENOMEM) cannot("read", path);
    if (start != MAP_FAILED) {
      return {{static_cast<const char*>(start), size}, {start, Unmapper{static_cast<char*>(start), size}}};
    }
  }
  const auto copy = std::make_shared<const std::string>(read_to_end(file, path));
  return {*copy, copy};
}

void release_mapped(const std::shared_ptr<const void>& owner, const void* end, std::size_t bytes) {
  const auto* mapping = std::get_deleter<Unmapper>(owner);
  if (mapping == nullptr) return;
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  const std::size_t stop = std::min<std::size_t>(static_cast<const char*>(end) - mapping->start, mapping->size);
  const std::size_t first = (stop - std::min(stop, bytes)) / page * page;
  ::madvise(mapping->start + first, stop - first, MADV_DONTNEED);
}

std::string read_file(const std::string& path) {
  const Descriptor file(path, O_RDONLY);
  require_copiable(readable_status(file, path).st_size, path);
  return read_to_end(file, path);
}

bool write_all(int descriptor, std::string_view content) {
  while (!content.empty()) {
    const ssize_t put = ::write(descriptor, content.data(), content.size());
    if (put < 0 && errno != EINTR) return false;
    if (put > 0) content.remove_prefix(put);
  }
  return true;
}

void write_file(const std::string& path, std::string_view content) {
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (exists && (!S_ISREG(old.st_mode) || names_stream(path))) {
    const Descriptor stream(path, O_WRONLY | O_APPEND);
    if (stream.get() < 0 || !write_all(stream.get(), content)) cannot("write", path);
    return;
  }
  if (exists && ::access(path.c_str(), W_OK) != 0) cannot("write", path);

  NewFile file(behind_links(path));
  if (exists) file.set_permissions(old.st_mode & 0777);
  file.write(content).commit();
}

}  // namespace tileprobe
