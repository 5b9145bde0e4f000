#pragma once

// Which graph files a compilation left, by pass and by body. Nothing is opened.

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

namespace tileprobe::graphs::model {

/// One body at one moment.
struct DumpFiles {
  std::filesystem::path plain;  ///< Any of them may be missing, and is then empty.
  std::filesystem::path root;
  std::vector<std::filesystem::path> leaves;  ///< One that two bodies call is among those of the first.

  [[nodiscard]] bool is_missing() const { return plain.empty() && root.empty() && leaves.empty(); }
};

struct PassFolder {
  struct Sides {
    DumpFiles before;
    DumpFiles after;
  };

  std::filesystem::path path;
  int number = 0;
  std::string name;
  std::map<std::string, Sides> bodies;  ///< By their function's name.
};

/// The output folder of one kernel.
struct KernelFolder {
  std::filesystem::path path;
  std::optional<std::filesystem::path> program;
  std::vector<PassFolder> passes;  ///< In the order in which they ran.
};

/// Those that have graph files of passes, up to four levels down. The folder may also be that of one pass.
std::vector<KernelFolder> find_kernel_folders(const std::filesystem::path& folder);

}  // namespace tileprobe::graphs::model
