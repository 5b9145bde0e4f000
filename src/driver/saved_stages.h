#pragma once

// What a verified run stores, so that `tileprobe bisect` can verify it again. docs/verification.md describes the files.

#include "driver/compilation.h"
#include "verify/verify_folder.h"

namespace tileprobe::driver {

inline constexpr std::string_view kStagesFolder = "stages";
inline constexpr std::string_view kStagesManifest = "tileprobe_stages.json";

struct SavedStages {
  Compilation compilation;
  std::vector<Tensor> inputs;
  bool has_own_inputs = true;  ///< Otherwise none were saved, and they are generated.
  std::uint64_t seed = 0;
};

using FileWriter = std::function<void(const std::string& file, std::string_view content)>;

/// Writes the inputs, if there are any, and the manifest. `graphs` has the file of each stage.
void save_manifest(const Compilation& compilation, std::span<const std::string> graphs, std::span<const Tensor> inputs,
                   std::uint64_t seed, const FileWriter& write);

void save_stages(const Compilation& compilation, std::span<const Tensor> inputs, std::uint64_t seed,
                 verify::VerifyFolder& folder);

/// Reads the folder that holds a manifest. Refuses a later version, and a manifest or an input that is damaged. A graph
/// that cannot be read, but for the first, becomes a stage that cannot be run.
SavedStages load_stages(const std::filesystem::path& folder);

}  // namespace tileprobe::driver
