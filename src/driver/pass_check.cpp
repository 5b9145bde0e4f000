#include "driver/pass_check.h"

#include <fmt/core.h>

#include "bisect/finding.h"
#include "device/graph_launch.h"
#include "driver/machine_runner.h"
#include "machine/memory.h"

namespace tileprobe::driver {
namespace {

std::string advice(const CompiledStage& stage) {
  return stage.own
             ? fmt::format("mend your pass {}; the kernel is not at fault, and {}", stage.name, kNotTheVendors)
             : fmt::format("report it to tileprobe, and try another tile shape; the kernel is not at fault, and {}",
                           kNotTheVendors);
}

bool is_open(bisect::Result result) { return result == bisect::Result::undecided || result == bisect::Result::not_run; }

std::string capitalised(std::string text) {
  if (text.starts_with("the ")) text[0] = 'T';
  return text;
}

}  // namespace

PassCheck::PassCheck(const Compilation& compilation, std::span<const Tensor> inputs,
                     std::span<const std::string> wanted, std::uint64_t seed)
    : compilation(compilation), inputs(inputs), seed(seed) {
  for (const CompiledStage& stage : compilation.stages) {
    stages.push_back({.name = stage.name,
                      .graph = stage.graph,
                      .obstacle = stage.obstacle,
                      .run = runner_for(stage.settled, compilation.chip, seed),
                      .manner = static_cast<int>(stage.settled),
                      .keeps_bits = stage.keeps_bits,
                      .is_wanted = wanted.empty() || std::ranges::count(wanted, stage.name) > 0});
  }
  outcomes = bisect::bisect(stages, inputs, {poison_word(seed), device_may_go_on});
}

Finding PassCheck::finding(std::size_t stage) const {
  Finding found = bisect::finding_of(stages, outcomes, stage);
  const CompiledStage& pass = compilation.stages[stage];
  found.fix = advice(pass);
  if (pass.own && !pass.own->file.empty()) found.related.push_back({*pass.own, "is the pass"});
  if (!found.location) found.location = pass.own.value_or(Location{});
  return found;
}

void PassCheck::add_to(Report& report) const {
  const std::string& kernel = stages.front().graph->name;
  bool has_obstacle = false;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const bisect::Outcome& outcome = outcomes[i];
    if (outcome.result == bisect::Result::skipped) continue;
    report.stages.push_back({kernel, stages[i].name, std::string(name(outcome.result)), outcome.detail});
    if (outcome.result == bisect::Result::wrong) report.findings.push_back(finding(i));
    if (!is_open(outcome.result) || std::exchange(has_obstacle, true)) continue;
    report.obstacles.push_back({"unverified", fmt::format("the stage {} of `{}` is not verified: {}", stages[i].name,
                                                          kernel, outcome.detail)});
  }
}

void conclude(Report& report) {
  report.assumptions.emplace_back(kNotTheVendors);
  give_verdict(report);
}

void give_verdict(Report& report) {
  if (!report.findings.empty()) {
    report.verdict = Verdict::bug;
    report.summary = capitalised(report.findings.front().message) + '.';
  } else if (!report.obstacles.empty()) {
    report.verdict = Verdict::inconclusive;
    report.summary = capitalised(report.obstacles.front().message) + '.';
  } else {
    report.verdict = Verdict::pass;
    report.summary = fmt::format("All {} stages compute the same on these inputs.", report.stages.size());
  }
}

Finding own_pass_finding(const Compilation& compilation, std::size_t stage, const std::string& message) {
  const CompiledStage& pass = compilation.stages[stage];
  return {.cause = Cause::compiler_pass,
          .message = message,
          .location = pass.own,
          .label = "is the pass",
          .fix = advice(pass),
          .confirmed = true,
          .experiment = "the driver checks what each pass leaves",
          .evidence = {{"kernel", compilation.stages.front().graph->name}, {"pass", pass.name}}};
}

}  // namespace tileprobe::driver
