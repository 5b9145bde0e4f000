#pragma once

#include <string>
#include <string_view>

#include "tensor/tensor.h"

namespace tileprobe::dumps {

/// Makes a folder and those above it, and refuses one that cannot be written to.
void make_folder(const std::string& path);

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
  /// Row-major, as elements of `dtype`.
  NewFile& write(const Tensor& tensor, DType dtype);
  /// Zeros that take no room on the disk.
  NewFile& skip(std::size_t size);
  void commit();

 private:
  void flush();
  void put(std::string_view bytes);
  [[noreturn]] void fail() const;

  std::string path_;
  std::string scratch_;
  std::string pending_;  ///< Small pieces wait here, so that a small file takes one call.
  int descriptor_;
};

/// The name itself if a file system takes it, and otherwise a decimal hash of it followed by `suffix`.
std::string short_name(const std::string& name, std::string_view suffix = "");

/// The table of names that were too long: HASH,FULL_NAME on each line.
inline constexpr std::string_view kMappingFile = "mapping.csv";

/// Adds a line to such a table, unless it has it.
void add_mapping(std::string& table, const std::string& hashed, const std::string& name);

}  // namespace tileprobe::dumps
