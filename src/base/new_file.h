#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tileprobe {

/// A file that is written piece by piece, and appears whole at `commit` or not at all. It takes the place of a link of
/// its name and does not follow it, so it stays in its folder. Whatever fails is refused with the path and the cause.
class NewFile {
 public:
  explicit NewFile(std::string path);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  NewFile& write(std::string_view bytes);
  /// Bytes that are mapped from `offset` of the file `source`. The kernel copies many without our touching them.
  NewFile& copy(std::string_view bytes, const std::string& source, std::int64_t offset);
  /// Zeros that take no room on the disk.
  NewFile& skip(std::size_t size);
  NewFile& set_permissions(unsigned mode);
  /// After it, the disk has had room for every piece.
  void flush();
  void commit();

 private:
  void put(std::string_view bytes);
  [[noreturn]] void fail() const;

  std::string path_;
  std::string scratch_;
  std::string pending_;  ///< Small pieces wait here, so that a small file takes one call.
  int descriptor_;
};

}  // namespace tileprobe
