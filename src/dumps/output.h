#pragma once

#include <string>
#include <string_view>

#include "base/new_file.h"

namespace tileprobe::dumps {

/// Makes a folder and those above it, and refuses one that cannot be written to.
void make_folder(const std::string& path);

/// The name itself if a file system takes it, and otherwise a decimal hash of it followed by `suffix`.
std::string short_name(const std::string& name, std::string_view suffix = "");

/// The table of names that were too long: HASH,FULL_NAME on each line.
inline constexpr std::string_view kMappingFile = "mapping.csv";

/// Adds a line to such a table, unless it has it.
void add_mapping(std::string& table, const std::string& hashed, const std::string& name);

}  // namespace tileprobe::dumps
