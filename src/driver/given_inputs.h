#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "ir/graph.h"

namespace tileprobe::driver {

/// The tensor files that the user has for a kernel's parameters.
class GivenInputs {
 public:
  /// As `bisect_folder` takes them.
  GivenInputs(const std::filesystem::path& folder, const std::vector<std::string>& options);

  /// Takes FOLDER/inputs of another folder too.
  void look_in(const std::filesystem::path& folder) { add_folder(folder / "inputs", ""); }

  /// Replaces the inputs that there are files for. Refuses one that its parameter cannot take.
  void apply(const ir::Graph& graph, std::vector<Tensor>& inputs);
  /// Refuses an option that named no parameter.
  void require_all_used() const;
  /// A sentence for each file that was used.
  [[nodiscard]] std::vector<std::string> sources() const;

 private:
  struct File {
    std::filesystem::path path;
    std::string option;  ///< Empty for one in FOLDER/inputs.
    bool is_used = false;
  };

  void add_folder(const std::filesystem::path& folder, const std::string& option);

  std::map<std::string, File> files_;  // By parameter.
  std::set<std::string> parameters_;
};

}  // namespace tileprobe::driver
