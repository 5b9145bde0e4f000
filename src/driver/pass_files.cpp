#include "driver/pass_files.h"

#include <fmt/core.h>

#include <map>

#include "bisect/run.h"
#include "device/graph_launch.h"
#include "driver/saved_stages.h"
#include "ir/usage.h"
#include "machine/memory.h"

namespace tileprobe::driver {
namespace {

using bisect::Result;

/// The phase that `.tdump` files are held against.
constexpr std::string_view kDeviceLikePass = "CodegenPreproc";

class PassFiles {
 public:
  PassFiles(const PassCheck& check, verify::Verification& verification)
      : check_(check),
        verification_(verification),
        folder_(verification.folder()),
        graph_(*check.stages.front().graph) {
    const ir::Usage usage(graph_);
    for (std::size_t i = 0; i < graph_.parameters.size(); ++i) {
      const auto differs = [&](const bisect::Outcome& outcome) {
        return std::ranges::count(outcome.differences, i, &bisect::Difference::argument) > 0;
      };
      if (usage.is_written[graph_.parameters[i]] || std::ranges::any_of(check.outcomes, differs)) outputs_.push_back(i);
    }
  }

  void write(std::size_t stage) {
    const bisect::Outcome& outcome = check_.outcomes[stage];
    if (!check_.stages[stage].is_wanted && outcome.result != Result::wrong) return;
    const verify::Phase phase = phase_of(stage);
    folder_.open(phase);
    if (outcome.result == Result::not_run) return folder_.report_exception(phase, outcome.detail);
    if (outputs_.empty() || outcome.result == Result::undecided || outcome.result == Result::reference) {
      folder_.log(phase.key() + " Verify NO_COMPARE");
    } else {
      for (std::size_t n = 0; n < outputs_.size(); ++n) compare(stage, phase, n);
    }
    if (outcome.result == Result::wrong) {
      const Finding finding = check_.finding(stage);
      folder_.report_culprit(phase, fmt::format("{} ({}:{}). {}", finding.message, finding.location->file,
                                                finding.location->line, finding.seen));
    } else if (!outcome.detail.empty()) {
      folder_.log(fmt::format("{} {}: {}", phase.key(), name(outcome.result), outcome.detail));
    }
    if (verification_.saves_operations()) save_operations(stage, phase);
  }

 private:
  [[nodiscard]] verify::Phase phase_of(std::size_t stage) const {
    return {check_.compilation.folder_name(stage), "TENSOR_" + graph_.name};
  }

  /// Equal tensors share their memory, and here their file.
  verify::SavedTensor save(const verify::Phase& phase, const std::string& stem, const Tensor& tensor) {
    const auto known = saved_.find({tensor.data, tensor.count()});
    if (known != saved_.end()) return folder_.save_again(phase, stem, tensor, known->second);
    return saved_[{tensor.data, tensor.count()}] = folder_.save(phase, stem, tensor);
  }

  void compare(std::size_t stage, const verify::Phase& phase, std::size_t output) {
    const bisect::Outcome& outcome = check_.outcomes[stage];
    const std::size_t argument = outputs_[output];
    const Tensor &reference = check_.outcomes[outcome.against].arguments[argument],
                 &result = outcome.arguments[argument];
    // A hazard fails every output, whatever this run made of it.
    const bool is_harmed = outcome.differences.empty() ||
                           std::ranges::count(outcome.differences, argument, &bisect::Difference::argument) > 0;
    const std::string stem =
        fmt::format("tensor~{}~{}~~{}", phase.function.substr(0, 100), check_.stages[stage].name, output);
    verify::ComparedTensor compared{.index = output,
                                    .of = outputs_.size(),
                                    .role = fmt::format("o{}", output),
                                    .symbol = graph_.values[graph_.parameters[argument]].name,
                                    .magic = graph_.parameters[argument],
                                    .dtype = result.dtype,
                                    .shape = result.shape,
                                    .reference = save(phase, stem + "~golden", reference),
                                    .result = save(phase, stem, result),
                                    .passed = bisect::agrees(outcome.result) || !is_harmed};
    compared.reference.phase = phase_of(outcome.against).name;
    const auto [judged, is_new] = judgements_.try_emplace({reference.data, result.data, result.count()});
    if (is_new) judged->second = verify::judge(reference, result, verification_.tolerance());
    folder_.report(phase, compared, verification_.tolerance(), judged->second);
  }

  void save_operations(std::size_t index, const verify::Phase& phase) {
    const bisect::Stage& stage = check_.stages[index];
    const bool is_wrong = check_.outcomes[index].result == Result::wrong;
    const auto wanted = std::ranges::count(check_.stages, true, &bisect::Stage::is_wanted);
    verify::OperationDump dump(folder_, phase, is_wrong || stage.name == kDeviceLikePass ? 1 : wanted);
    const bisect::Runner run = is_wrong && stage.run ? stage.run : ir::interpret;
    run(*stage.graph, bisect::Placement(check_.inputs).copies_for(*stage.graph),
        {.garbage = poison_word(check_.seed), .tracks = false, .observers = {&dump}, .may_go_on = device_may_go_on});
  }

  const PassCheck& check_;
  verify::Verification& verification_;
  verify::VerifyFolder& folder_;
  const ir::Graph& graph_;
  std::vector<std::size_t> outputs_;
  std::map<std::pair<const std::byte*, std::int64_t>, verify::SavedTensor> saved_;
  std::map<std::tuple<const std::byte*, const std::byte*, std::int64_t>, verify::Judgement> judgements_;
};

}  // namespace

void write_pass_files(const PassCheck& check, verify::Verification& verification) {
  PassFiles files(check, verification);
  for (std::size_t stage = 1; stage < check.stages.size(); ++stage) files.write(stage);
  save_stages(check.compilation, check.inputs, check.seed, verification.folder());
}

}  // namespace tileprobe::driver
