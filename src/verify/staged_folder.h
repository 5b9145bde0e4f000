#pragma once

#include <filesystem>
#include <string_view>

#include "tensor/tensor.h"

namespace tileprobe::verify {

/// A new folder that appears whole or not at all: it has a hidden name until `commit`, and is removed without one.
/// Whatever cannot be written is refused, with its path and the cause.
class StagedFolder {
 public:
  /// Makes the folders above it too. The current folder may change afterwards.
  explicit StagedFolder(const std::filesystem::path& path);
  ~StagedFolder() { discard(); }
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;

  // Paths are relative to the folder, and what lies above them is made as needed.
  void make_folder(const std::filesystem::path& folder);
  void write(const std::filesystem::path& file, std::string_view content);
  /// The bare elements, row-major.
  void write(const std::filesystem::path& file, const Tensor& tensor);
  /// A second name for a file that has been written. False if the disk does not allow that.
  bool link(const std::filesystem::path& file, const std::filesystem::path& written);

  /// If the folder is there already, its entries join those in it, and a file replaces its namesake.
  void commit();
  /// Does nothing after `commit`.
  void discard();

 private:
  std::filesystem::path path_;
  std::filesystem::path hidden_;
};

/// A new name for the output of one kernel: output_TIME_PID_HOST in $TILE_FWK_OUTPUT_DIR, $ASCEND_WORK_PATH/pypto or
/// ./output.
std::filesystem::path new_output_path();

/// The last of those, made absolute. If it is not on the disk, a new and empty one is made.
std::filesystem::path last_output_folder();

/// The user's text as a name that stays in its folder, is not hidden, and leaves room for a suffix.
std::string safe_file_name(std::string_view text);

}  // namespace tileprobe::verify
