#include "driver/bisect_folder.h"

#include <set>

#include "driver/given_inputs.h"
#include "driver/graph_folder/graph_folder.h"
#include "driver/pass_check.h"
#include "driver/pl_dumps/bisect_dumps.h"
#include "driver/saved_stages.h"
#include "formats/wording.h"
#include "passes/legalize_tile_cast.h"

namespace tileprobe::driver {
namespace {

/// output/output_*/verify_*/stages
constexpr int kDeepestStages = 3;

void find_saved_stages(const std::filesystem::path& folder, int depth, std::set<std::filesystem::path>& found) {
  std::error_code error;
  if (std::filesystem::exists(folder / kStagesManifest, error)) return void(found.insert(folder));
  if (depth == kDeepestStages) return;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (entry->is_directory(error) && !entry->path().filename().native().starts_with('.'))
      find_saved_stages(entry->path(), depth + 1, found);
  }
}

/// A cast means the chain that the platform takes for it, also in the stages before the one that spells it out.
void chain_early_casts(Compilation& compilation) {
  const auto legalized = std::ranges::find(compilation.stages, "LegalizeTileCast", &CompiledStage::name);
  if (legalized == compilation.stages.end() || !legalized->graph) return;
  for (CompiledStage& stage : std::span(compilation.stages.begin(), legalized)) {
    try {
      if (stage.graph)
        stage.graph = std::make_shared<ir::Graph>(passes::legalize_tile_cast(*stage.graph, compilation.chip));
    } catch (const InputError&) {
      continue;  // It has a cast without a chain, which a pass in between removes.
    }
  }
}

std::optional<Report> bisect_saved_stages(const std::string& folder, GivenInputs& given) {
  std::set<std::filesystem::path> found;
  find_saved_stages(folder, 0, found);
  if (found.empty()) return std::nullopt;
  std::vector<SavedStages> kernels;
  for (const std::filesystem::path& path : found) {
    SavedStages& saved = kernels.emplace_back(load_stages(path));
    chain_early_casts(saved.compilation);
    given.apply(*saved.compilation.stages.front().graph, saved.inputs);
  }
  given.require_all_used();

  Report report{.launches = std::ssize(kernels), .assumptions = given.sources()};
  for (const SavedStages& saved : kernels) {
    PassCheck(saved.compilation, saved.inputs, {}, saved.seed).add_to(report);
    if (!saved.has_own_inputs) {
      report.assumptions.push_back(
          fmt::format("no launch of `{}` was saved, so inputs that are not given are generated",
                      saved.compilation.stages.front().graph->name));
    }
    const std::string setting = fmt::format("soc: {}; seed: {}", saved.compilation.chip.name, saved.seed);
    if (std::ranges::count(report.assumptions, setting) == 0) report.assumptions.push_back(setting);
  }
  conclude(report);
  return report;
}

struct FolderKind {
  std::string_view description;
  /// Empty if the folder is not of this kind.
  std::optional<Report> (*bisect)(const std::string& folder, GivenInputs& given);
};

constexpr FolderKind kFolderKinds[] = {
    {"the output folder of a run with `enable_pass_verify` and a pass filter that is not empty, or with `dump_passes`",
     bisect_saved_stages},
    {"that of a run with `compile_debug_mode=1`, which has Pass_NN_NAME folders of graph files", bisect_graph_files},
};

}  // namespace

Report bisect_folder(const std::string& folder, const std::vector<std::string>& inputs, const DumpReader& reader) {
  if (std::error_code error; !std::filesystem::is_directory(folder, error))
    refuse("{} is not a folder", formats::printable(folder));
  GivenInputs given(folder, inputs);
  if (std::optional<Report> report = bisect_pl_dumps(folder, given, reader)) return std::move(*report);
  std::string known = "the passes_dump folder of a `pl` kernel";
  for (const FolderKind& kind : kFolderKinds) {
    if (std::optional<Report> report = kind.bisect(folder, given)) return std::move(*report);
    known.append(", or ") += kind.description;
  }
  refuse("{} holds no stages of a compilation; give {}", formats::printable(folder), known);
}

}  // namespace tileprobe::driver
