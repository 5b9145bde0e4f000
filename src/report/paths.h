#pragma once

#include <string>

namespace tileprobe {

/// Empty if the folder has been removed.
std::string working_folder();

/// Relative to `folder` if the file lies under it, and unchanged otherwise. No file lies under an empty `folder`.
std::string shorten_path(const std::string& file, const std::string& folder);

/// Undoes `shorten_path`.
std::string lengthen_path(const std::string& file, const std::string& folder);

}  // namespace tileprobe
