#include "driver/graph_files.h"

#include "graphs/graph_files.h"
#include "verify/staged_folder.h"

namespace tileprobe::driver {

void write_graph_files(const Compilation& compilation, const std::string& folder, std::vector<std::string> wanted) {
  verify::StagedFolder staged(folder);
  const auto write = [&](const std::string& path, std::string_view content) { staged.write(path, content); };
  graphs::GraphFiles files(*compilation.stages.front().graph, write, std::move(wanted));
  for (std::size_t i = 1; i < compilation.stages.size(); ++i) {
    const CompiledStage& stage = compilation.stages[i];
    const passes::Pass pass{stage.name, stage.level, {}, stage.settled, !stage.keeps_bits};
    if (!stage.graph) {
      files.add_failed_pass(i - 1, pass, stage.obstacle);
      break;
    }
    files.add_pass(i - 1, pass, *stage.graph);
  }
  if (!compilation.failure) files.add_program();
  staged.commit();
}

}  // namespace tileprobe::driver
