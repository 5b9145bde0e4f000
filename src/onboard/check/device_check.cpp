#include "onboard/check/device_check.h"

#include <fmt/core.h>

#include "base/error.h"
#include "cause/root_cause.h"
#include "device/bystander.h"
#include "diagnose/verdict.h"
#include "formats/wording.h"
#include "onboard/check/findings.h"
#include "onboard/check/placing.h"
#include "onboard/check/suspects.h"
#include "onboard/check/witnesses.h"

namespace tileprobe::onboard {
namespace {

constexpr const char* kBystander = "device data";
constexpr flow::Id kMostIds = flow::Id{1} << 28;
constexpr int kMostAccusations = 8;
/// The dumps that are opened for one launch, of those that are left.
constexpr int kMostCandidates = 256;

/// After these, the simulator has gone on as if they were repaired, and a device need not.
constexpr Cause kLeaveDeviceFree[] = {
    Cause::padding,      Cause::misaligned,   Cause::out_of_bounds, Cause::uninitialized,   Cause::unwritten_output,
    Cause::core_overlap, Cause::missing_sync, Cause::queue_misuse,  Cause::buffer_capacity, Cause::api_misuse,
    Cause::stale_state,  Cause::crash,        Cause::stale_binary,  Cause::compiler_pass};

bool is_given(const Reading& reading, const flow::Tape& tape) {
  return reading.ids.at(0) != flow::kUnknown && tape.event_of(reading.ids.at(0)).role == flow::Role::argument;
}

}  // namespace

struct DeviceCheck::State {
  struct Tally {
    std::int64_t launches = 0;
    std::int64_t agreeing = 0;  ///< Tensors, as are the next two.
    std::int64_t identical = 0;
    std::int64_t agreeing_results = 0;
    double widest = 0;
    std::string widest_text;
  };

  explicit State(const std::string& path) : catalog(dumps::open_catalog(path)) {}

  dumps::Catalog catalog;
  std::vector<DumpedLaunch> left = launches_in(catalog);
  const std::vector<DumpedLaunch> all = left;
  std::optional<Tolerance> tolerance;
  Occurrences occurrences;
  Report report;
  Tally tally;
  bool has_accused = false;

  void obstruct(std::string sentence) {
    if (std::ranges::count(report.obstacles, sentence, &Obstacle::message) == 0)
      report.obstacles.push_back({"unpaired", std::move(sentence)});
  }

  /// Of each kind of dump, the one that fits best; the earliest of equals.
  void launched(const LaunchRecord& record, std::span<const Snapshot> before) {
    for (const Scope scope : {Scope::boxes, Scope::tasks, Scope::probes, Scope::launch}) {
      if (has_accused || record.trace.ending != LaunchEnd::completed ||
          std::ranges::count(left, scope, &DumpedLaunch::scope) == 0)
        continue;
      Placing placing(record, before);
      if (placing.rerun->tape.is_full() || placing.rerun->tape.next_id() > kMostIds)
        return obstruct(
            fmt::format("`{}` computes more than {} million values, which is too many to hold against dumps",
                        record.launch.kernel, kMostIds >> 20));
      const auto names_kernel = [&](const DumpedLaunch& dump) {
        return dump.entries.front()->run.find(record.launch.kernel) != std::string::npos;
      };
      const bool goes_by_name = scope == Scope::launch && std::ranges::any_of(all, names_kernel);
      auto best = left.end();
      Readings readings;
      int best_fit = 0, opened = 0;
      for (auto dump = left.begin(); dump != left.end() && opened < kMostCandidates; ++dump) {
        if (dump->scope != scope || (goes_by_name && !names_kernel(*dump))) continue;
        ++opened;
        Readings candidates = load_readings(*dump, catalog.skipped);
        const int fit = placing.fit_of(candidates, scope);
        if (fit > best_fit) std::tie(best, best_fit, readings) = std::tuple(dump, fit, std::move(candidates));
      }
      if (best == left.end()) continue;
      const bool is_by_size = scope == Scope::launch && !goes_by_name;
      if (is_by_size)
        report.assumptions.push_back(fmt::format("no dump bears the name of `{}`, and {} is taken for it by its sizes",
                                                 record.launch.kernel, formats::printable(best->entries.front()->run)));
      if (scope != Scope::probes) left.erase(best);
      placing.place(std::move(readings), scope, occurrences);
      occurrences = placing.occurrences;
      // Among several operators, one that merely has the right sizes must show that it is this kernel.
      judge_launch(placing, scope, placing.knows_inputs && !(is_by_size && all.size() > 1));
    }
  }

  void judge_launch(Placing& placing, Scope scope, bool is_sure_of_run) {
    const Rerun& rerun = *placing.rerun;
    Readings& readings = placing.readings;
    if (placing.change.elements > 0) {
      report.assumptions.push_back(fmt::format("`{}` was run on the device's own {}; scalars are the test's",
                                               rerun.record.launch.kernel, placing.change.names));
      const bool has_all_inputs = placing.unknown.empty() && is_sure_of_run;
      for (Finding& finding : has_all_inputs ? kernel_findings(rerun, tolerance) : std::vector<Finding>())
        report.findings.push_back(std::move(finding));
    }
    if (std::ranges::none_of(readings, &Reading::is_placed)) return;
    std::vector<Outcome> outcomes = walk(rerun.tape, readings, placing.unknown);
    for (int round = 0; round < kMostAccusations && placing.tiles; ++round) {
      const std::optional<std::size_t> wrong = first_wrong(readings, outcomes);
      auto again =
          wrong ? accuse_earlier(rerun, *placing.tiles, readings, outcomes, *wrong, placing.unknown) : std::nullopt;
      if (!again) break;
      outcomes = std::move(*again);
    }
    const bool is_settled = scope != Scope::boxes || first_wrong(readings, outcomes);
    if (const std::optional<std::size_t> odd = is_settled ? std::nullopt : odd_one_out(readings, outcomes)) {
      readings[*odd].is_certain = readings[*odd].is_placed();
      if (!readings[*odd].is_placed())
        obstruct(fmt::format("{} is like nothing that the kernel computes, unlike that of its function's other tasks",
                             formats::printable(readings[*odd].entry->label())));
    }
    const Judged judged{rerun, readings, outcomes, scope};
    count(judged);
    if (const std::optional<std::size_t> wrong = first_wrong(readings, outcomes)) {
      accuse(judged, *wrong, is_sure_of_run || mostly_agrees(judged));
    } else if (auto finding = rounding_finding(judged, tolerance)) {
      report.findings.push_back(std::move(*finding));
    }
    name_the_unjudged(judged);
  }

  /// Other inputs, or another operator, would leave next to nothing right.
  static bool mostly_agrees(const Judged& judged) {
    double shares = 0, count = 0;
    for (const Reading& reading : judged.readings) {
      if (!reading.is_certain || is_given(reading, judged.rerun.tape)) continue;
      shares += likeness(judged.rerun.tape, reading.ids, reading.values).share;
      ++count;
    }
    return shares >= count / 4;
  }

  void accuse(const Judged& judged, std::size_t wrong, bool is_sure) {
    Finding finding = device_finding(judged, wrong);
    report.comparisons.push_back(device_comparison(judged, wrong));
    has_accused = is_sure;
    if (is_sure) return report.findings.push_back(std::move(finding));
    obstruct(
        fmt::format("the device's results of `{}` are unlike the simulator's, but the dumps do not show that it ran "
                    "this kernel on these inputs; dump all inputs too",
                    judged.rerun.record.launch.kernel));
  }

  void count(const Judged& judged) {
    ++tally.launches;
    std::optional<std::size_t> widest;
    for (std::size_t i = 0; i < judged.readings.size(); ++i) {
      const Outcome& outcome = judged.outcomes[i];
      if (outcome.agreeing == 0 || !outcome.wrong.empty()) continue;
      ++tally.agreeing;
      tally.identical += outcome.identical >= outcome.agreeing + outcome.unjudged ? 1 : 0;
      tally.agreeing_results += !is_given(judged.readings[i], judged.rerun.tape) && outcome.unjudged == 0 ? 1 : 0;
      if (outcome.widest.share > tally.widest) std::tie(tally.widest, widest) = std::pair(outcome.widest.share, i);
    }
    if (widest)
      tally.widest_text = fmt::format("{}, {}", formats::printable(judged.readings[*widest].entry->label()),
                                      side_by_side(judged, *widest));
  }

  /// What differs and cannot be judged forbids a `pass`, unless later tensors show that it did no harm.
  void name_the_unjudged(const Judged& judged) {
    const auto is_result = [](const Reading& reading) { return !reading.is_input(); };
    const auto last = std::ranges::find_if(judged.readings.rbegin(), judged.readings.rend(), is_result);
    if (has_accused || judged.scope == Scope::probes || last == judged.readings.rend()) return;
    for (std::size_t i = 0; i < judged.readings.size(); ++i) {
      const Reading& reading = judged.readings[i];
      const Outcome& outcome = judged.outcomes[i];
      const std::string label = formats::printable(reading.entry->label());
      if (reading.is_certain && !reading.name.empty() && outcome.unjudged > outcome.agreeing)
        return obstruct(fmt::format("{} differs, but depends on values that no dump holds", label));
      if ((&reading == &*last || (judged.scope == Scope::tasks && is_result(reading))) && !reading.is_certain &&
          (!reading.is_placed() || !outcome.wrong.empty()))
        return obstruct(fmt::format(
            "{} is like nothing that the kernel computes, and no later dump tells what it should be", label));
    }
  }
};

void require_device_data(const std::string& path) {
  const dumps::Catalog catalog = dumps::open_catalog(path);
  if (!launches_in(catalog).empty()) return;
  if (!catalog.skipped.empty()) throw InputError(catalog.skipped.front().sentence());
  refuse("{} holds no tensor of a device: no .tdump file, operator dump, args dump or DumpTensor output",
         formats::printable(path));
}

DeviceCheck::DeviceCheck(const std::string& path, const Report& first) : state_(std::make_unique<State>(path)) {
  for (const ComparisonResult& result : first.comparisons) {
    const Tolerance so_far = state_->tolerance.value_or(Tolerance{}), &own = result.comparison.tolerance;
    state_->tolerance = {std::max(so_far.rtol, own.rtol), std::max(so_far.atol, own.atol)};
  }
  bystanders()[kBystander] = [state = state_.get()](const LaunchRecord& record, std::span<const Snapshot> before) {
    state->launched(record, before);
  };
}

DeviceCheck::~DeviceCheck() { bystanders().erase(kBystander); }

Report DeviceCheck::report() const {
  const State::Tally& tally = state_->tally;
  Report report = state_->report;
  for (const dumps::Skipped& skipped : state_->catalog.skipped) {
    if (std::ranges::count(report.obstacles, skipped.sentence(), &Obstacle::message) == 0)
      report.obstacles.push_back({"unreadable", skipped.sentence()});
  }
  if (tally.agreeing_results == 0 && report.findings.empty() && report.obstacles.empty()) {
    report.obstacles.push_back({"unpaired", tally.launches == 0
                                                ? "no dump fits a launch of this test"
                                                : "the dumps hold no result that could be held against the kernel's"});
  }
  const auto unused =
      std::ranges::count_if(state_->left, [](const DumpedLaunch& dump) { return dump.scope != Scope::probes; });
  if (unused > 0 && !state_->has_accused)
    report.assumptions.push_back(
        fmt::format("{} dumped {} no launch of this test", unused, unused == 1 ? "launch fits" : "launches fit"));
  Experiment experiment{"device", "the device's dumps beside the simulator and fp64",
                        state_->has_accused          ? "fails"
                        : tally.agreeing_results > 0 ? "passes"
                                                     : "not applicable"};
  experiment.conclusion = fmt::format("{} of the {} dumped tensors agree with the simulator, {} of them exactly",
                                      tally.agreeing, state_->catalog.entries.size(), tally.identical);
  if (!tally.widest_text.empty() && !state_->has_accused)
    experiment.conclusion += "; the widest gap is in " + tally.widest_text;
  report.experiments.push_back(std::move(experiment));
  return report;
}

Report with_device_check(Report report, const std::optional<Report>& check) {
  const Report found =
      check.value_or(Report{.obstacles = {{"timeout", "the device's data was not checked to the end"}}});
  const auto extend = [](auto& list, const auto& more) { list.insert(list.end(), more.begin(), more.end()); };
  const auto is_fault = [](const Finding& finding) { return !cause::is_harmless(finding.cause); };
  for (Finding finding : found.findings) {
    const bool is_explained =
        finding.cause == Cause::device_data && std::ranges::any_of(report.findings, [](const Finding& each) {
          return std::ranges::count(kLeaveDeviceFree, each.cause) > 0;
        });
    if (is_explained) finding.fix = "mend the kernel first: with its fault, a device may give anything here";
    const bool is_finding = !is_explained && (is_fault(finding) || report.verdict != Verdict::inconclusive);
    (is_finding ? report.findings : report.notes).push_back(std::move(finding));
  }
  extend(report.obstacles, found.obstacles);
  extend(report.assumptions, found.assumptions);
  extend(report.experiments, found.experiments);
  extend(report.comparisons, found.comparisons);
  if (report.verdict == Verdict::inconclusive && std::ranges::none_of(report.findings, is_fault)) return report;
  consolidate(report);
  judge(report, {.passed = report.verdict != Verdict::inconclusive}, nullptr);
  if (report.verdict == Verdict::pass)
    report.summary += " The device's dumps agree with the simulator, but for rounding.";
  return report;
}

}  // namespace tileprobe::onboard
