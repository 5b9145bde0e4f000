#pragma once

#include <memory>
#include <string>
#include <string_view>

// Each function refuses with one sentence that names the path and the cause.
namespace tileprobe {

/// Read-only bytes that keep their storage alive.
struct Bytes {
  std::string_view view;
  std::shared_ptr<const void> owner;
};

/// A whole file, mapped. What cannot be mapped, such as a pipe, is read into memory.
Bytes map_file(const std::string& path);

/// A copy of a whole file, or of all that comes through a pipe, up to 4 GiB.
std::string read_file(const std::string& path);

/// Replaces the file in one step, so that a reader, a kill or a full disk never meets half of it. Its folder must
/// exist. A pipe or a device, such as /dev/stdout, is written in place.
void write_file(const std::string& path, std::string_view content);

/// False, with errno set, if the descriptor does not take all of it.
bool write_all(int descriptor, std::string_view content);

/// With its last slash; empty for a bare name.
inline std::string_view folder_of(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

}  // namespace tileprobe
