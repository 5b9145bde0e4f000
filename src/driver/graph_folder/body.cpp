#include "driver/graph_folder/body.h"

#include <algorithm>

#include "formats/wording.h"
#include "passes/pipeline.h"

namespace tileprobe::driver {
namespace {

namespace model = graphs::model;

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

class BodyReader {
 public:
  explicit BodyReader(const std::string& name) : body_{name} {}

  void add(const model::PassFolder& pass) {
    const auto found = pass.bodies.find(body_.name);
    // Our own writer leaves out a body for as long as it is empty.
    if (found == pass.bodies.end() && (body_.stages.empty() || is_empty())) return;
    const model::PassFolder::Sides sides = found != pass.bodies.end() ? found->second : model::PassFolder::Sides{};
    BodyStage before = stage(pass, sides.before, true);
    if (!repeats_the_last(before) && found != pass.bodies.end()) body_.stages.push_back(std::move(before));
    body_.stages.push_back(stage(pass, sides.after, false));
  }

  Body finish() { return std::move(body_); }

 private:
  [[nodiscard]] bool is_empty() const {
    const auto& dump = body_.stages.back().dump;
    return dump && dump->top.function().operations.empty();
  }

  [[nodiscard]] bool repeats_the_last(const BodyStage& stage) const {
    return !body_.stages.empty() && stage.dump && body_.stages.back().dump &&
           stage.dump->has_same_files(*body_.stages.back().dump);
  }

  BodyStage stage(const model::PassFolder& pass, const model::DumpFiles& files, bool is_before) {
    BodyStage made{pass.name, is_before};
    const auto missing = [&](std::string_view suffix) {
      const std::string file = fmt::format("{}_{:03}_{}_{}{}.json", is_before ? "Before" : "After", pass.number,
                                           pass.name, body_.name, suffix);
      return formats::printable((pass.path / file).native()) + " is missing";
    };
    try {
      if (files.is_missing()) throw InputError(missing(""));
      made.dump = reader_.read(files);
      // From then on the passes change only the ROOT and the LEAFs.
      if (files.root.empty() && is_lowered_ && !made.dump->top.function().operations.empty())
        throw InputError(missing("_ROOT"));
      is_lowered_ |= !files.root.empty();
      made.keeps_bits = !is_before && is_exact(pass.name, made.dump->is_own());
    } catch (const InputError& error) {
      made.dump.reset();
      made.obstacle = error.what();
    }
    return made;
  }

  Body body_;
  graphs::reading::DumpReader reader_;
  bool is_lowered_ = false;
};

}  // namespace

std::vector<const graphs::reading::BodyDump*> Body::dumps() const {
  std::vector<const graphs::reading::BodyDump*> all;
  for (const BodyStage& stage : stages) {
    if (stage.dump) all.push_back(&*stage.dump);
  }
  return all;
}

Body read_body(const model::KernelFolder& kernel, const std::string& name) {
  BodyReader reader(name);
  for (const model::PassFolder& pass : kernel.passes) reader.add(pass);
  return reader.finish();
}

}  // namespace tileprobe::driver
