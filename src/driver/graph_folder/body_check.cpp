#include "driver/graph_folder/body_check.h"

#include <algorithm>

#include "bisect/finding.h"
#include "device/graph_launch.h"
#include "formats/wording.h"
#include "graphs/vocabulary.h"
#include "ir/spelling.h"

namespace tileprobe::driver {
namespace {

using bisect::Result;
using graphs::reading::Source;
using graphs::reading::Translation;

/// Over several trials, a stage has the result that comes last here.
constexpr Result kByWeight[] = {Result::skipped,   Result::unchanged,   Result::same,
                                Result::reference, Result::rounding,    Result::undecided,
                                Result::not_run,   Result::still_wrong, Result::wrong};

bool outweighs(Result a, Result b) { return std::ranges::find(kByWeight, a) > std::ranges::find(kByWeight, b); }

std::string memory_named(int code) {
  const auto found = std::ranges::find(graphs::memory_codes(), code, &graphs::Code<ir::Space>::theirs);
  return found != graphs::memory_codes().end() ? std::string(ir::name(found->ours)) : fmt::format("memory {}", code);
}

/// A valid shape that is too small shows only where the tensor is read. This is the operation that gave it, if the
/// reader has one, with its role.
std::optional<std::pair<Source, std::string>> resizer_of(const Source& reader, const Translation& wrong,
                                                         const Translation& right) {
  if (reader.operation == nullptr) return std::nullopt;
  for (const auto& [maker, valid] : wrong.results) {
    const graphs::model::Operation& operation = *maker.operation;
    if (maker.sheet != reader.sheet || std::ranges::count(reader.operation->inputs, operation.outputs.front()) == 0)
      continue;
    std::vector<Shape> earlier;
    for (const auto& [old, old_valid] : right.results) {
      if (old.operation->magic == operation.magic && old.operation->opcode == operation.opcode)
        earlier.push_back(old_valid);
    }
    if (!earlier.empty() && std::ranges::count(earlier, valid) == 0)
      return std::pair(
          maker, fmt::format("gives the valid shape {} in place of {}", to_string(valid), to_string(earlier.front())));
  }
  return std::nullopt;
}

/// All stages of a body in one trial.
class TrialRun {
 public:
  TrialRun(const Body& body, const TrialPlan& plan, const BodyTrial& trial) : body_(body), trial_(trial) {
    for (std::size_t i = 0; i < body.stages.size(); ++i) add_stage(i, plan);
    outcomes = bisect::bisect(stages_, trial.inputs, {kTrialGarbage, device_may_go_on});
    withdraw_unsafe_verdicts();
  }

  std::vector<bisect::Outcome> outcomes;

  [[nodiscard]] Finding finding(std::size_t stage) const {
    const bisect::Outcome& outcome = outcomes[stage];
    const Translation& wrong = *translations_[stage];
    const std::string &earlier = stages_[outcome.against].name, body = formats::printable(body_.name);
    const BodyStage& pass = body_.stages[stage];
    const std::string who =
        pass.is_before                ? fmt::format("a pass that has no dump, between {} and {},", earlier, pass.pass)
        : outcome.against + 1 < stage ? fmt::format("the pass {}, or another since {},", pass.pass, earlier)
                                      : "the pass " + pass.pass;
    Finding found = bisect::finding_of(stages_, outcomes, stage);
    found.message = fmt::format("{} changes what `{}` computes", formats::printable(who), body);
    found.seen = (trial_.description.empty() ? "" : fmt::format("with {}, ", trial_.description)) + outcome.detail;
    found.evidence = {{"kernel", body_.name}, {"pass", pass.name()}, {"against", earlier}};
    found.location = pass.dump->top().function().source.value_or(Location{});
    found.related.clear();
    found.fix = pass.dump->is_own()
                    ? "the pass is tileprobe's or yours, and not the vendor's; the kernel is not at fault"
                    : "report the pass to the vendor, with its folder; the kernel is not at fault, and another tile "
                      "shape may avoid the case";
    if (wrong.overlap && !translations_[outcome.against]->overlap) {
      add_overlap(found, *wrong.overlap);
    } else if (const auto& culprit = outcome.culprit) {
      const Translation& owner = culprit->is_missing ? *translations_[outcome.against] : wrong;
      const Source& source = owner.sources[culprit->node.index];
      if (const auto resizer =
              culprit->is_missing ? std::nullopt : resizer_of(source, wrong, *translations_[outcome.against])) {
        add_operation(found, resizer->first, resizer->second);
      } else {
        add_operation(found, source, culprit->node.role);
        found.seen += fmt::format(". It runs{} as: {}", culprit->moment.empty() ? "" : ", at " + culprit->moment + ',',
                                  culprit->node.text);
      }
      if (culprit->is_missing) found.evidence.emplace_back("missing", std::int64_t{1});
    }
    return found;
  }

 private:
  void add_stage(std::size_t index, const TrialPlan& plan) {
    const BodyStage& stage = body_.stages[index];
    bisect::Stage& made = stages_.emplace_back(stage.name(), nullptr, stage.obstacle);
    made.keeps_bits = stage.keeps_bits;
    std::shared_ptr<const Translation>& translation = translations_.emplace_back();
    if (!stage.dump) return;
    try {
      const bool repeats =
          index > 0 && translations_[index - 1] && stage.dump->has_same_files(*body_.stages[index - 1].dump);
      translation =
          repeats
              ? translations_[index - 1]
              : std::make_shared<Translation>(graphs::reading::translate(*stage.dump, plan.parameters, trial_.setting));
      made.graph = translation->graph;
    } catch (const InputError& error) {
      made.obstacle = error.what();
    }
  }

  /// A difference accuses no pass that also changes something whose meaning we had to guess.
  void withdraw_unsafe_verdicts() {
    bool is_withdrawn = false;
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      bisect::Outcome& outcome = outcomes[i];
      if (outcome.result == Result::still_wrong && is_withdrawn) outcome.result = Result::undecided;
      if (outcome.result != Result::wrong) continue;
      std::vector<std::string> changed;
      std::ranges::set_symmetric_difference(translations_[outcome.against]->guesses, translations_[i]->guesses,
                                            std::back_inserter(changed));
      is_withdrawn = !changed.empty();
      if (!is_withdrawn) continue;
      outcome.result = Result::undecided;
      outcome.detail +=
          fmt::format("; but only one of the two stages has {}, whose meaning is not known", changed.front());
    }
  }

  static void add_operation(Finding& finding, const Source& source, const std::string& role) {
    if (source.operation == nullptr) return;
    finding.message += fmt::format(": {} {}", source.mention(), role);
    finding.label = role;
    if (source.operation->source) finding.location = source.operation->source;
    finding.seen += fmt::format(". The first wrong operation is {}, at {}", source.mention(), source.place());
    finding.evidence.insert(finding.evidence.end(), {{"opcode", source.operation->opcode},
                                                     {"opmagic", source.operation->magic},
                                                     {"graph_file", source.sheet->path.native()},
                                                     {"graph_line", std::int64_t{source.operation->line}}});
  }

  static void add_overlap(Finding& finding, const graphs::reading::Overlap& overlap) {
    const std::string bytes =
        fmt::format("bytes {} to {} of {}", overlap.bytes.first, overlap.bytes.second, memory_named(overlap.memory));
    add_operation(
        finding, overlap.overwriter,
        fmt::format("puts tensor {} at the address of tensor {}, which is still live", overlap.other, overlap.tensor));
    finding.seen += fmt::format(". The two share {}; {} made tensor {}, and {} reads it afterwards", bytes,
                                overlap.maker.mention(), overlap.tensor, overlap.reader.mention());
    for (const auto& [source, role] :
         {std::pair(overlap.maker, "makes the overwritten tile"), {overlap.reader, "reads it afterwards"}}) {
      if (source.operation->source && source.operation->source != finding.location)
        finding.related.push_back({*source.operation->source, role});
    }
    finding.evidence.insert(finding.evidence.end(),
                            {{"overlap", bytes}, {"tensor", overlap.other}, {"other_tensor", overlap.tensor}});
  }

  const Body& body_;
  const BodyTrial& trial_;
  std::vector<bisect::Stage> stages_;
  std::vector<std::shared_ptr<const Translation>> translations_;
};

}  // namespace

void check_body(const Body& body, const TrialPlan& plan, Report& report) {
  std::vector<std::pair<Result, std::string>> results(body.stages.size(), {Result::skipped, ""});
  std::optional<Finding> finding;
  std::size_t first_wrong = results.size();
  for (const BodyTrial& trial : plan.trials) {
    const TrialRun run(body, plan, trial);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const bisect::Outcome& outcome = run.outcomes[i];
      if (outweighs(outcome.result, results[i].first)) results[i] = {outcome.result, outcome.detail};
      if (outcome.result != Result::wrong || i >= first_wrong) continue;
      first_wrong = i;
      finding = run.finding(i);
    }
  }
  if (finding) report.findings.push_back(std::move(*finding));

  std::string obstacle;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const BodyStage& stage = body.stages[i];
    auto& [result, detail] = results[i];
    if (result == Result::skipped) results[i] = {Result::not_run, stage.obstacle};
    if (stage.is_before && result == Result::unchanged) continue;
    report.stages.push_back({body.name, stage.name(), std::string(name(result)), detail});
    if (obstacle.empty() && !detail.empty() && (result == Result::not_run || result == Result::undecided))
      obstacle = fmt::format("the stage {} of `{}` is not verified: {}", formats::printable(stage.name()),
                             formats::printable(body.name), detail);
  }
  if (obstacle.empty() && !plan.obstacle.empty())
    obstacle = fmt::format("the body `{}` is not verified: {}", formats::printable(body.name), plan.obstacle);
  if (!obstacle.empty()) report.obstacles.push_back({"unverified", obstacle});
}

}  // namespace tileprobe::driver
