#include "verify/verification.h"

#include <cstdlib>

#include "base/error.h"
#include "verify/clock.h"

namespace tileprobe::verify {
namespace {

std::string new_verify_name() { return "verify_" + folder_stamp(); }

std::unique_ptr<StagedFolder> output_folder(const ir::Graph& graph, const Options& options) {
  bool is_needed = options.folder.empty();
  ir::walk(graph.body, [&](const ir::Node& node) { is_needed |= node.is("save"); });
  return is_needed ? std::make_unique<StagedFolder>(options.output) : nullptr;
}

std::unique_ptr<StagedFolder> folder_apart(const Options& options) {
  if (options.folder.empty()) return nullptr;
  return std::make_unique<StagedFolder>(std::filesystem::path(options.folder) / new_verify_name());
}

bool mirrors_log() {
  const char* setting = std::getenv("ASCEND_SLOG_PRINT_TO_STDOUT");
  return setting != nullptr && std::string_view(setting) == "1";
}

void require_alike(std::size_t index, const Tensor& argument, const Tensor& golden) {
  if (argument.dtype == golden.dtype && argument.shape == golden.shape) return;
  refuse("golden {} is {} of shape {}, but its argument is {} of shape {}", index, name(golden.dtype),
         to_string(golden.shape), name(argument.dtype), to_string(argument.shape));
}

}  // namespace

Verdicts judge_all(std::span<const Tensor> arguments, const Goldens& goldens, const ErrorTolerance& tolerance) {
  Verdicts verdicts(arguments.size());
  for (std::size_t i = 0; goldens.size() == arguments.size() && i < arguments.size(); ++i) {
    if (!goldens[i]) continue;
    require_alike(i, arguments[i], *goldens[i]);
    verdicts[i] = judge(*goldens[i], arguments[i], tolerance).passed();
  }
  return verdicts;
}

Verification::Verification(std::shared_ptr<const ir::Graph> graph, const Options& options)
    : graph_(std::move(graph)),
      tolerance_(options.tolerance),
      phase_{"tensor_graph", "TENSOR_" + graph_->name},
      output_(output_folder(*graph_, options)),
      apart_(folder_apart(options)),
      folder_(apart_ ? *apart_ : *output_, apart_ ? "" : new_verify_name(), mirrors_log() ? options.print : Printer()),
      probes_(output_.get(), options.print, options.printing) {
  folder_.open(phase_);
  if (options.saves_operations) dump_.emplace(folder_, phase_);
}

void Verification::executed(ir::Step& step) {
  probes_.executed(step);
  if (dump_) dump_->executed(step);
}

void Verification::iterating(const ir::Node& loop, std::int64_t index) {
  if (dump_) dump_->iterating(loop, index);
}

void Verification::left(const ir::Node& loop) {
  if (dump_) dump_->left(loop);
}

Verdicts Verification::compare(std::span<const Tensor> arguments, const Goldens& goldens) {
  invariant(arguments.size() == graph_->parameters.size(), "the arguments are those of the run");
  Verdicts verdicts(arguments.size());
  if (goldens.size() != arguments.size()) {
    folder_.log(phase_.name + " Verify NO_COMPARE");
    return verdicts;
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (goldens[i]) {
      verdicts[i] = compare(i, arguments[i], *goldens[i]);
    } else {
      folder_.report_skipped(phase_, i, arguments.size());
    }
  }
  return verdicts;
}

bool Verification::compare(std::size_t index, const Tensor& argument, const Tensor& golden) {
  require_alike(index, argument, golden);
  const ir::Value parameter = graph_->parameters[index];
  ComparedTensor compared{.index = index,
                          .of = graph_->parameters.size(),
                          .role = fmt::format("a{}", index),
                          .symbol = graph_->values[parameter].name,
                          .magic = parameter,
                          .dtype = argument.dtype,
                          .shape = argument.shape,
                          .reference = folder_.save(phase_, fmt::format("usergolden~{}", index), golden, false),
                          .result = folder_.save(phase_, fmt::format("{}~{}", phase_.name, index), argument)};
  compared.reference.phase = "user_golden";
  folder_.list(compared.reference, {{"OP_IO_FLAG", compared.role}, {"INPUT:FILENAMES", compared.reference.file}});
  const Judgement judgement = judge(golden, argument, tolerance_);
  folder_.report(phase_, compared, tolerance_, judgement);
  return judgement.passed();
}

void Verification::finish() {
  folder_.close();
  if (apart_) apart_->commit();
  if (output_) output_->commit();
}

void Verification::discard() {
  if (apart_) apart_->discard();
  if (output_) output_->discard();
}

}  // namespace tileprobe::verify
