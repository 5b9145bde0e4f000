#pragma once

#include <filesystem>

#include "driver/pl_dumps/reader.h"

namespace tileprobe::driver {

/// The folder itself if it holds dumps, and otherwise each passes_dump/ in it or in one of its folders.
std::vector<std::filesystem::path> find_dump_folders(const std::filesystem::path& folder);

/// In the order of the pipeline. One that is missing, unreadable or cut short is there with its flaw.
std::vector<Dump> read_dumps(const std::filesystem::path& folder);

}  // namespace tileprobe::driver
