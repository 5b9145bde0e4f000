#include "driver/saved_stages.h"

#include <climits>
#include <map>

#include "base/file.h"
#include "bisect/run.h"
#include "bundle/format/field.h"
#include "driver/generated_input.h"
#include "formats/json_limits.h"
#include "formats/wording.h"
#include "ir/forms/text.h"

namespace tileprobe::driver {
namespace {

namespace fs = std::filesystem;
using bundle::Field;
using Json = nlohmann::ordered_json;

/// A reader takes this version and every earlier one.
constexpr std::uint64_t kStagesVersion = 1;
constexpr std::uintmax_t kLargestStageMiB = 1024;
constexpr const char* kStagesSignature = "tileprobe_stages";
// In the order of `Settled`.
constexpr std::string_view kSettledNames[] = {"values", "addresses", "syncs", "dependencies"};

std::string memory_file(std::size_t index) { return fmt::format("memory_{}.bin", index); }

Json stage_entry(const CompiledStage& stage, const std::string& file) {
  Json entry{{"name", stage.name},
             {"settled", kSettledNames[static_cast<int>(stage.settled)]},
             {"keeps_bits", stage.keeps_bits}};
  if (stage.own) entry["defined"] = {{"file", stage.own->file}, {"line", stage.own->line}};
  if (stage.graph) {
    entry["graph"] = file;
  } else {
    entry["obstacle"] = stage.obstacle;
  }
  return entry;
}

/// Its integers serve as indices into almost anything.
constexpr InputRange kUnsavedRange{.integers = 4};

class StageReader {
 public:
  explicit StageReader(fs::path folder) : folder_(std::move(folder)) {}

  CompiledStage stage(const Field& entry) {
    const auto* const settled = std::ranges::find(kSettledNames, entry["settled"].text());
    entry["settled"].require(settled != std::end(kSettledNames), "values, addresses, syncs or dependencies");
    CompiledStage stage{.name = entry["name"].text(),
                        .settled = static_cast<passes::Settled>(settled - kSettledNames),
                        .keeps_bits = entry["keeps_bits"].flag()};
    if (entry.has("defined"))
      stage.own = {entry["defined"]["file"].text(), static_cast<int>(entry["defined"]["line"].natural() % INT_MAX)};
    if (!entry.has("graph")) {
      stage.obstacle = "it was not compiled: " + entry["obstacle"].text();
      return stage;
    }
    const std::string file = entry["graph"].text();
    entry["graph"].require(!file.empty() && file.find_first_of(std::string_view("/\0", 2)) == file.npos,
                           "the name of a file");
    try {
      stage.graph = graph(file);
    } catch (const InputError& cause) {
      stage.obstacle = fmt::format("{} cannot be read: {}", formats::printable(file), cause.what());
    }
    return stage;
  }

  Tensor input(const Field& entry) {
    const auto dtype = parse_dtype(entry["dtype"].text());
    entry["dtype"].require(dtype.has_value(), "an element type");
    const Shape shape =
        entry["shape"].list([](const Field& extent) { return static_cast<std::int64_t>(extent.natural()); });
    ir::check_shape(shape);
    if (!entry.has("memory")) return generated_input(*dtype, shape, kUnsavedRange, ++generated_);
    const std::string file = memory_file(entry["memory"].natural());
    const auto [known, is_new] = memories_.try_emplace(file);
    if (is_new) known->second = map_file(plain_file(file));
    const auto& [bytes, owner] = known->second;
    const std::uint64_t offset = entry["offset"].natural(), size = bytes_of(*dtype, count_of(shape));
    entry["offset"].require(offset % bytes_of(*dtype, 1) == 0, "a multiple of its element's size");
    if (offset > bytes.size() || size > bytes.size() - offset)
      refuse("{} has {} bytes, too few for the input `{}`", file, bytes.size(),
             formats::printable(entry["name"].text()));
    return Tensor::over(*dtype, shape, bytes.data() + offset, owner);
  }

  /// A pipe would never end.
  [[nodiscard]] fs::path plain_file(std::string_view file) const {
    if (std::error_code error; !fs::is_regular_file(folder_ / file, error))
      refuse("there is no file {}", formats::printable(file));
    return folder_ / file;
  }

 private:
  std::shared_ptr<const ir::Graph> graph(const std::string& file) {
    auto& known = graphs_[file];
    if (known) return known;
    const fs::path path = plain_file(file);
    if (std::error_code error; fs::file_size(path, error) > kLargestStageMiB << 20 && !error)
      refuse("it is larger than the limit of {} MiB", kLargestStageMiB);
    auto read = std::make_shared<ir::Graph>(ir::from_text(map_file(path).view));
    if (!first_) first_ = read;
    if (parameter_types(*read) != parameter_types(*first_)) refuse("its parameters are not those of the first stage");
    return known = std::move(read);
  }

  fs::path folder_;
  std::map<std::string, std::shared_ptr<const ir::Graph>> graphs_;
  std::shared_ptr<const ir::Graph> first_;
  std::map<std::string, Bytes> memories_;
  std::uint64_t generated_ = 0;
};

SavedStages read_stages(const fs::path& folder) {
  StageReader reader(folder);
  const Bytes text = map_file(reader.plain_file(kStagesManifest));
  try {
    formats::require_parsable_json(text.view);
  } catch (const InputError& cause) {
    refuse("{}: {}", kStagesManifest, cause.what());
  }
  const auto json = nlohmann::json::parse(text.view, nullptr, false);
  if (json.is_discarded()) refuse("{} is not valid JSON", kStagesManifest);
  const Field manifest(json, "");
  manifest["format"].require(manifest["format"].text() == kStagesSignature, kStagesSignature);
  if (const std::uint64_t version = manifest["version"].natural(); version > kStagesVersion)
    refuse("they have version {}, and this tileprobe reads up to version {}", version, kStagesVersion);
  SavedStages saved;
  saved.seed = manifest["seed"].natural();
  saved.compilation.chip = find_chip(manifest["soc"].text());
  saved.compilation.stages = manifest["stages"].list([&](const Field& entry) { return reader.stage(entry); });
  saved.inputs = manifest["inputs"].list([&](const Field& entry) {
    saved.has_own_inputs &= entry.has("memory");
    return reader.input(entry);
  });
  const std::vector<CompiledStage>& stages = saved.compilation.stages;
  if (stages.size() < 2) refuse("their manifest lists no pass");
  if (!stages.front().graph) throw InputError(stages.front().obstacle);
  if (saved.inputs.size() != stages.front().graph->parameters.size())
    refuse("their manifest lists {} inputs for {} parameters", saved.inputs.size(),
           stages.front().graph->parameters.size());
  return saved;
}

}  // namespace

void save_manifest(const Compilation& compilation, std::span<const std::string> graphs, std::span<const Tensor> inputs,
                   std::uint64_t seed, const FileWriter& write) {
  const ir::Graph& graph = *compilation.stages.front().graph;
  Json manifest{{"format", kStagesSignature},   {"version", kStagesVersion},
                {"soc", compilation.chip.name}, {"seed", seed},
                {"stages", Json::array()},      {"inputs", Json::array()}};
  for (std::size_t i = 0; i < compilation.stages.size(); ++i)
    manifest["stages"].push_back(stage_entry(compilation.stages[i], graphs[i]));
  const bisect::Placement placement(inputs);
  for (std::size_t i = 0; i < placement.memories.size(); ++i) {
    const Tensor& memory = placement.memories[i];
    write(memory_file(i), {data_as<char>(memory), static_cast<std::size_t>(memory.count())});
  }
  for (std::size_t i = 0; i < graph.parameters.size(); ++i) {
    const auto& [type, parameter] = graph.values[graph.parameters[i]];
    Json& entry = manifest["inputs"].emplace_back(Json{{"name", parameter}, {"dtype", name(type.dtype)}});
    entry["shape"] = inputs.empty() ? type.shape : inputs[i].shape;
    if (inputs.empty()) continue;
    entry["memory"] = placement.arguments[i].region;
    entry["offset"] = placement.arguments[i].region_offset;
  }
  write(std::string(kStagesManifest), manifest.dump(1, ' ', false, Json::error_handler_t::replace) + '\n');
}

void save_stages(const Compilation& compilation, std::span<const Tensor> inputs, std::uint64_t seed,
                 verify::VerifyFolder& folder) {
  const FileWriter write = [&](const std::string& file, std::string_view content) {
    folder.write(fs::path(kStagesFolder) / file, content);
  };
  std::vector<std::string> graphs;
  for (std::size_t i = 0; i < compilation.stages.size(); ++i) {
    const CompiledStage& stage = compilation.stages[i];
    const bool is_new = i == 0 || stage.graph != compilation.stages[i - 1].graph;
    graphs.push_back(is_new ? compilation.folder_name(i) + ".ir" : graphs.back());
    if (stage.graph && is_new) write(graphs.back(), ir::to_text(*stage.graph));
  }
  save_manifest(compilation, graphs, inputs, seed, write);
}

SavedStages load_stages(const fs::path& folder) {
  try {
    return read_stages(folder);
  } catch (const InputError& cause) {
    refuse("cannot read the stages in {}: {}", formats::printable(folder.native()), cause.what());
  }
}

}  // namespace tileprobe::driver
