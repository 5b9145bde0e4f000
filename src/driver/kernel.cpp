#include "driver/kernel.h"

#include <fmt/core.h>

#include <cstring>

#include "bisect/difference.h"
#include "bisect/run.h"
#include "device/device.h"
#include "driver/machine_runner.h"
#include "driver/pass_files.h"
#include "driver/tasks/launch_writers.h"

namespace tileprobe::driver {
namespace {

std::vector<Tensor> tensors_in(std::span<const ir::Argument> arguments) {
  std::vector<Tensor> tensors;
  for (const ir::Argument& argument : arguments) tensors.push_back(argument.tensor);
  return tensors;
}

std::vector<Shape> shapes_of(std::span<const Tensor> tensors) {
  std::vector<Shape> shapes;
  for (const Tensor& tensor : tensors) shapes.push_back(tensor.shape);
  return shapes;
}

/// Garbage stays as it is.
void commit(std::span<const Tensor> into, std::span<const Tensor> results, const bisect::Garbage& garbage) {
  for (std::size_t i = 0; i < into.size(); ++i) {
    if (bisect::same_bytes(into[i], results[i])) continue;
    for (const Range sound : subtract({{0, into[i].count()}}, garbage[i])) {
      const std::size_t begin = sound.begin * bits(into[i].dtype) / 8, end = bytes_of(into[i].dtype, sound.end);
      std::memcpy(mutable_data(into[i]) + begin, results[i].data + begin, end - begin);
    }
  }
}

}  // namespace

bool is_diagnosed() { return Device::instance().options().keep_history; }

Kernel::Kernel(const ir::Graph& captured, const Chip& chip, std::span<const OwnPass> own, bool keeps_stages,
               const Pipeline& pipeline)
    : compilation_(compile(captured, chip, own, keeps_stages || is_diagnosed(), pipeline)) {
  const std::optional<Failure>& failure = compilation_.failure;
  if (failure && failure->kind == Failure::Kind::own_pass && is_diagnosed())
    Device::instance().add_host_finding(own_pass_finding(compilation_, failure->stage, failure->message));
}

Report Kernel::verify(std::span<const Tensor> inputs, std::span<const std::string> wanted,
                      verify::Verification* files) {
  const PassCheck check(compilation_, inputs, wanted, Device::instance().options().seed);
  if (files != nullptr) write_pass_files(check, *files);
  if (wanted.empty()) verified_shapes_.insert(shapes_of(inputs));
  Report report;
  check.add_to(report);
  conclude(report);
  if (is_diagnosed() && !is_miscompiled_) {
    for (const Finding& finding : report.findings) Device::instance().add_host_finding(finding);
  }
  is_miscompiled_ |= !report.findings.empty();
  return report;
}

void Kernel::note_refusal(const std::string& reason) {
  const std::size_t last = compilation_.stages.size() - 1;
  const std::optional<std::size_t> own = compilation_.own_pass_before(last);
  if (!own) return void(refusal_ = {Failure::Kind::limit, last, "the machine cannot run it: " + reason});
  refusal_ = {
      Failure::Kind::own_pass, *own,
      fmt::format("the pass {} leaves a graph that the machine refuses: {}", compilation_.stages[*own].name, reason)};
  if (is_diagnosed()) Device::instance().add_host_finding(own_pass_finding(compilation_, *own, refusal_->message));
}

Trace Kernel::run(const ir::Graph& interpreted, std::span<const ir::Argument> arguments, const ir::RunOptions& options,
                  const LaunchFiles& files) {
  const CompiledStage& last = compilation_.stages.back();
  const std::vector<Tensor> tensors = tensors_in(arguments);
  const bisect::Placement placement(tensors);
  LaunchWriters writers(*last.graph, compilation_.chip, files);
  bisect::Run machine = bisect::run_on_copies(
      *last.graph, runner_for(last.settled, compilation_.chip, Device::instance().options().seed, writers.observers()),
      placement, {.garbage = options.garbage, .tracks = false, .may_go_on = options.may_go_on});
  if (machine.trace.ending == LaunchEnd::out_of_time) return std::move(machine.trace);
  if (!machine.obstacle.empty()) {
    // What the interpreter refuses too is the kernel's own fault.
    Trace trace = ir::interpret(interpreted, arguments, options);
    note_refusal(machine.obstacle);
    return trace;
  }
  writers.commit();
  if (!options.tracks && options.observers.empty()) {
    commit(tensors, machine.arguments, bisect::Garbage(tensors.size()));
    return std::move(machine.trace);
  }

  const std::vector<Tensor> inputs = tensors_in(placement.copies_for(interpreted));
  Trace trace = ir::interpret(interpreted, arguments, options);
  if (trace.ending != LaunchEnd::completed || is_miscompiled_ || !is_diagnosed()) return trace;
  const bisect::Garbage garbage = bisect::garbage_of(trace, arguments);
  const bool has_hazard = bisect::new_fault(machine.trace, trace) != nullptr;
  if (!has_hazard && bisect::differences(tensors, machine.arguments, garbage).empty()) return trace;
  const bool only_rounds = !has_hazard && verified_shapes_.contains(shapes_of(inputs));
  if (!only_rounds) verify(inputs, {}, nullptr);
  if (!is_miscompiled_ && bisect::new_fault(trace, {}) == nullptr) commit(tensors, machine.arguments, garbage);
  return trace;
}

}  // namespace tileprobe::driver
