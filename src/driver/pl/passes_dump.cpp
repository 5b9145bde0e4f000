#include "driver/pl/passes_dump.h"

#include <fmt/core.h>

#include "driver/saved_stages.h"
#include "ir/forms/text.h"

namespace tileprobe::driver {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostInputBytes = std::size_t{256} << 20;

std::vector<std::string> dump_names(const Compilation& compilation) {
  std::vector<std::string> names{"00_frontend.ir"};
  for (const CompiledStage& stage : std::span(compilation.stages).subspan(1))
    names.push_back(fmt::format("{:02}_after_{}.ir", names.size(), stage.name));
  return names;
}

/// Node numbers would make two dumps differ where the graphs do not.
std::string dump_text(ir::Graph graph, bool is_explicit) {
  ir::walk(graph.body, [](ir::Node& node) { node.attributes.erase("magic"); });
  for (ir::ValueInfo& value : graph.values) {
    if (!is_explicit && !value.type.address) value.type.space = ir::Space::global;
  }
  return ir::to_text(graph);
}

void remove_earlier_dump(const fs::path& folder) {
  std::error_code error;
  if (!fs::remove(folder / kStagesManifest, error)) return;
  for (const fs::directory_entry& entry : std::vector(fs::directory_iterator(folder, error), {})) {
    const std::string name = entry.path().filename();
    const bool is_stage = name.ends_with(".ir") && name.find("_after_") == name.find_first_not_of("0123456789");
    if (is_stage || (name.starts_with("memory_") && name.ends_with(".bin"))) fs::remove(entry, error);
  }
}

FileWriter writer_into(verify::StagedFolder& folder) {
  return [&folder](const std::string& file, std::string_view content) { folder.write(file, content); };
}

}  // namespace

void write_passes_dump(const Compilation& compilation, const fs::path& folder, bool is_explicit) {
  verify::StagedFolder staged(folder);
  const std::vector<std::string> names = dump_names(compilation);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (const auto& graph = compilation.stages[i].graph) staged.write(names[i], dump_text(*graph, is_explicit));
  }
  save_manifest(compilation, names, {}, 0, writer_into(staged));
  remove_earlier_dump(folder);
  staged.commit();
}

void add_dump_inputs(const Compilation& compilation, const fs::path& folder, std::span<const Tensor> inputs,
                     std::uint64_t seed) {
  std::size_t size = 0;
  for (const Tensor& input : inputs) size += bytes_of(input.dtype, input.count());
  if (size > kMostInputBytes) return;
  verify::StagedFolder staged(folder);
  save_manifest(compilation, dump_names(compilation), inputs, seed, writer_into(staged));
  staged.commit();
}

}  // namespace tileprobe::driver
