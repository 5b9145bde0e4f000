#pragma once

// The kinds of dump. To add one, write its two functions, and a row in kinds.cpp.

#include <span>
#include <string>
#include <string_view>

#include "base/file.h"
#include "dumps/catalog.h"

namespace tileprobe::dumps {

struct Kind {
  std::string_view name;

  /// Whether the file is of this kind, though perhaps damaged. It is asked of every file, so it must be quick.
  bool (*claims)(const std::string& path, std::string_view content);

  /// Adds to an empty catalog, on any thread. A refusal is a clause, and skips the whole file. An entry's `load` maps
  /// the file anew rather than keep `content`, since a process may hold only some 65,000 mappings.
  void (*read)(const std::string& path, const Bytes& content, Catalog& catalog);

  /// Patterns, with spaces between, for the ends of the paths of files that belong with such dumps and hold nothing
  /// to list. A `*` matches no slash. An entry's `data_file` need not be among them.
  std::string_view companions;

  [[nodiscard]] bool is_companion(const std::string& path) const;
};

inline constexpr std::string_view kLogKind = "log";

std::span<const Kind> all_kinds();

/// The first kind that claims a file, or null.
const Kind* kind_claiming(const std::string& path, std::string_view content);

}  // namespace tileprobe::dumps
