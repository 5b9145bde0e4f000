#pragma once

// Reading the files of a folder one by one, in any order or on any machine.

#include <set>
#include <string>
#include <string_view>
#include <unordered_set>

#include "base/file.h"
#include "dumps/catalog.h"

namespace tileprobe::dumps {

struct FileCatalog {
  std::string_view kind;  ///< Empty for a file that none claims.
  Catalog found;          ///< Whatever went wrong is in `skipped`.
};

/// `content`, if given, is left holding the file.
FileCatalog read_dump_file(const std::string& path, Bytes* content = nullptr);

/// Whether a file matters by itself is known only once the others have been read.
class Belongings {
 public:
  void add_kind(std::string_view kind);
  void add_data_file(const std::string& path);

  /// Whether the file, which was read as `kind`, is only a part or a companion of the dumps.
  [[nodiscard]] bool includes(const std::string& path, std::string_view kind) const;

 private:
  std::set<std::string, std::less<>> kinds_;
  std::unordered_set<std::string> data_files_;
};

}  // namespace tileprobe::dumps
