#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/file.h"
#include "dumps/catalog.h"

namespace tileprobe::dumps {

/// Refuses a path that does not exist.
bool is_folder(const std::string& path);

/// Visits the ordinary files under a folder until `visit` gives false: each folder's own files first, with numbers in
/// order of value. Hidden ones are left out, and what cannot be listed or opened as a file is added to `skipped`.
void walk_files(const std::string& folder, std::vector<Skipped>& skipped,
                const std::function<bool(std::string)>& visit);

/// All that `walk_files` visits, or the file itself.
std::vector<std::string> list_files(const std::string& path, std::vector<Skipped>& skipped);

std::string_view file_name(std::string_view path);

}  // namespace tileprobe::dumps
