#include "driver/graph_folder/body.h"

#include <algorithm>

#include "formats/wording.h"
#include "passes/pipeline.h"

namespace tileprobe::driver {
namespace {

namespace model = graphs::model;
using graphs::reading::BodyDump;

// The vendor's passes that only move, split and place. Any other may change rounding or the order of a sum.
// clang-format off
constexpr std::string_view kExactPasses[] = {
    "RemoveRedundantReshape", "InferMemoryConflict", "RemoveUndrivenView", "MergeViewAssemble", "SplitReshape",
    "SplitRawTensor", "SplitLargeFanoutTensor", "DuplicateOp", "AssignMemoryType", "InferDiscontinuousInput",
    "RemoveRedundantOp", "InsertOpForViewAssemble", "GraphPartition", "NBufferMerge", "L1CopyInReuseMerge",
    "IntraSubgraphAdapter", "GenerateMoveOp", "CommonOperationEliminate", "PadLocalBuffer", "RemoveUnalignedReshape",
    "ReplaceTensor", "InferDynShape", "SubgraphToFunction", "InferParamIndex", "SrcDstBufferMerge", "AddAlloc",
    "OoOSchedule", "RemoveAlloc", "CopyOutResolve", "InsertSync", "GlobalMemoryReuse", "CodegenPreproc",
    "DynAttrToStatic",
};
// clang-format on

bool is_exact(const std::string& pass, bool is_own) {
  if (!is_own) return std::ranges::count(kExactPasses, pass) > 0;
  return std::ranges::any_of(passes::pipeline(),
                             [&](const passes::Pass& each) { return each.name == pass && !each.changes_rounding; });
}

const model::DumpFiles& side_of(const model::PassFolder::Sides& sides, bool is_before) {
  return is_before ? sides.before : sides.after;
}

[[noreturn]] void refuse_missing(const model::PassFolder& pass, bool is_before, const std::string& body) {
  const std::string file =
      fmt::format("{}_{:03}_{}_{}.json", is_before ? "Before" : "After", pass.number, pass.name, body);
  refuse("{} is missing", formats::printable((pass.path / file).native()));
}

BodyDump vendors_dump(graphs::reading::DumpReader& reader, const model::PassFolder& pass, bool is_before,
                      const std::string& body) {
  const auto found = pass.bodies.find(body);
  if (found == pass.bodies.end() || side_of(found->second, is_before).is_missing())
    refuse_missing(pass, is_before, body);
  std::vector<std::filesystem::path> all_leaves;
  for (const auto& [name, sides] : pass.bodies)
    std::ranges::copy(side_of(sides, is_before).leaves, std::back_inserter(all_leaves));
  BodyDump dump = reader.read(side_of(found->second, is_before), all_leaves);
  if (dump.is_own())
    refuse("tileprobe wrote {}, and not the other files", formats::printable(dump.top().path.native()));
  return dump;
}

/// A pass may remove a body, so only the count that each file has shows that one is missing.
BodyDump own_dump(graphs::reading::DumpReader& reader, const model::PassFolder& pass, bool is_before) {
  BodyDump all;
  std::string absent = "FUNC";
  for (const auto& [name, sides] : pass.bodies) {
    if (side_of(sides, is_before).is_missing()) {
      absent = name;
      continue;
    }
    BodyDump one = reader.read(side_of(sides, is_before), {});
    if (!one.is_own() || !one.top().function().context)
      refuse("{} does not say where its body stands; write the folder again",
             formats::printable(one.top().path.native()));
    all.tops.push_back(one.top());
    all.leaves.merge(one.leaves);
  }
  if (all.tops.empty() || std::ssize(all.tops) < all.top().function().context->bodies)
    refuse_missing(pass, is_before, absent);
  std::ranges::stable_sort(all.tops, {}, [](const graphs::reading::Sheet& sheet) {
    return sheet.function().operations.empty() ? 0 : sheet.function().operations.front().magic;
  });
  return all;
}

/// The state before a pass is a stage of its own only where the last stage is another.
void add_stages(Body& body, const model::PassFolder& pass, const std::function<BodyDump(bool is_before)>& read) {
  for (const bool is_before : {true, false}) {
    BodyStage stage{pass.name, is_before};
    try {
      stage.dump = read(is_before);
      stage.keeps_bits = !is_before && is_exact(pass.name, stage.dump->is_own());
    } catch (const InputError& error) {
      stage.obstacle = error.what();
    }
    const bool repeats = is_before && stage.dump && !body.stages.empty() && body.stages.back().dump &&
                         stage.dump->has_same_files(*body.stages.back().dump);
    if (!repeats) body.stages.push_back(std::move(stage));
  }
}

}  // namespace

std::vector<const graphs::reading::BodyDump*> Body::dumps() const {
  std::vector<const graphs::reading::BodyDump*> all;
  for (const BodyStage& stage : stages) {
    if (stage.dump) all.push_back(&*stage.dump);
  }
  return all;
}

Body read_body(const model::KernelFolder& kernel, const std::string& name) {
  Body body{name};
  graphs::reading::DumpReader reader;
  for (const model::PassFolder& pass : kernel.passes) {
    if (pass.bodies.contains(name) || !body.stages.empty())
      add_stages(body, pass, [&](bool is_before) { return vendors_dump(reader, pass, is_before, name); });
  }
  return body;
}

Body read_own_kernel(const model::KernelFolder& kernel, const std::string& name) {
  Body body{name};
  graphs::reading::DumpReader reader;
  for (const model::PassFolder& pass : kernel.passes)
    add_stages(body, pass, [&](bool is_before) { return own_dump(reader, pass, is_before); });
  return body;
}

bool is_own(const model::KernelFolder& kernel) {
  for (const model::PassFolder& pass : kernel.passes) {
    try {
      return model::read_graph_file(pass.bodies.begin()->second.before.plain).is_own;
    } catch (const InputError&) {
      continue;  // Its stage will name the cause.
    }
  }
  return false;
}

}  // namespace tileprobe::driver
