#include "bundle/sweep/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <numeric>

#include "diagnose/guide/likeness.h"

namespace tileprobe::bundle {
namespace {
namespace sweeping {

using Result = Sweep::Result;
using Run = Sweep::Run;
using Sizes = std::vector<std::int64_t>;

constexpr const char* kResultNames[] = {"passes", "acceptable", "fails", "invalid", "not run"};

std::optional<std::int64_t> size_of(const Run& run) {
  const std::string& text = run.shown.value;
  std::int64_t size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  return error == std::errc() && end == text.data() + text.size() && size >= 0 ? std::optional(size) : std::nullopt;
}

Sizes sizes_where(const std::vector<Run>& runs, bool fails) {
  Sizes sizes;
  for (const Run& run : runs) {
    const auto size = size_of(run);
    if (size && run.result <= Result::fails && (run.result == Result::fails) == fails) sizes.push_back(*size);
  }
  return sizes;
}

std::int64_t common_factor(const Sizes& sizes) {
  return std::reduce(sizes.begin(), sizes.end(), std::int64_t{0}, std::gcd<std::int64_t, std::int64_t>);
}

bool has_nonfinite_golden(const Report& report) {
  return std::ranges::any_of(report.comparisons, [](const ComparisonResult& each) {
    return each.comparison.golden_values.nans + each.comparison.golden_values.infinities > 0;
  });
}

std::string in_brief(const Finding& finding) {
  if (!finding.location) return std::string(name(finding.cause));
  return fmt::format("{} at {}:{}", name(finding.cause),
                     std::filesystem::path(finding.location->file).filename().string(), finding.location->line);
}

std::pair<Result, std::string> judged(const Report& report, const Report& baseline, bool is_size) {
  if (report.verdict == Verdict::pass) return {Result::passes, ""};
  for (const Obstacle& obstacle : report.obstacles) {
    if (obstacle.kind != "timeout") return {Result::invalid, obstacle.message};
    if (report.findings.empty()) return {Result::not_run, obstacle.message};
  }
  if (report.launches == 0) return {Result::invalid, report.summary};
  if (has_nonfinite_golden(report) && !has_nonfinite_golden(baseline))
    return {Result::invalid, "the reference is not finite either"};
  // The test has no say in the types of an Ascend C kernel.
  if (!is_size && guide::has_finding(report, Cause::argument_mismatch) &&
      !guide::has_finding(baseline, Cause::argument_mismatch))
    return {Result::invalid, report.findings.front().message};
  if (report.findings.empty()) return {Result::fails, guide::how_it_failed(report)};
  return {report.verdict == Verdict::acceptable ? Result::acceptable : Result::fails,
          in_brief(report.findings.front())};
}

/// Both are in order, and neither is empty.
std::string rule_of(const Sizes& failing, const Sizes& passing) {
  const std::int64_t step = common_factor(passing);
  const auto is_multiple = [&](std::int64_t size) { return size % step == 0; };
  const bool is_ragged = step > 1 && std::ranges::none_of(failing, is_multiple);
  if (passing.back() < failing.front())
    return fmt::format("Every size that was tried passes up to {}, and fails from there on.", passing.back());
  if (is_ragged) return fmt::format("It fails at every size that was tried and is not a multiple of {}.", step);
  if (failing.back() < passing.front()) return fmt::format("It fails only below {}.", passing.front());
  // Small sizes may pass for a reason of their own, as when they fit into one tile.
  const Sizes larger(std::ranges::upper_bound(passing, failing.front()), passing.end());
  const std::int64_t later_step = common_factor(larger);
  if (later_step > 1 && std::ranges::none_of(failing, [&](std::int64_t size) { return size % later_step == 0; }))
    return fmt::format("From there on, only multiples of {} pass.", later_step);
  for (std::int64_t unit = 2; unit <= failing.back(); unit *= 2) {
    const auto is_aligned = [&](std::int64_t size) { return size % unit == 0; };
    if (std::ranges::none_of(failing, is_aligned) && std::ranges::any_of(passing, is_aligned))
      return fmt::format("No size that fails is a multiple of {}.", unit);
  }
  return "The sizes that fail follow no simple rule.";
}

Swept::Axis axis_of(const std::vector<Run>& runs) {
  Swept::Axis axis{runs.front().name};
  std::string failures;
  for (const Run& run : runs) {
    axis.runs.push_back(run.shown);
    if (run.result == Result::fails) failures += (failures.empty() ? "" : ", ") + run.shown.value;
  }
  if (failures.empty()) return axis;
  const Sizes failing = sizes_where(runs, true);
  const Sizes passing = sizes_where(runs, false);
  if (!failing.empty()) axis.begins = failing.front();
  if (std::ranges::none_of(runs, [](const Run& run) { return run.result < Result::fails; })) {
    axis.in_common = "It fails with every valid value that was tried.";
  } else if (failing.empty() || passing.empty()) {
    axis.in_common = fmt::format("It fails only with {}.", failures);
  } else {
    axis.in_common =
        fmt::format("Failure begins at {} = {}. {}", axis.name, failing.front(), rule_of(failing, passing));
  }
  return axis;
}

/// A failure with a cause comes first, then one on the test's own kind of data, then the fewest compared elements.
auto rank_of(const Run& run) {
  std::int64_t elements = 0;
  for (const ComparisonResult& each : run.report.comparisons) elements += each.comparison.count;
  return std::tuple(run.result != Result::fails, run.report.verdict != Verdict::bug, run.name == Sweep::kInputs,
                    elements == 0, elements, size_of(run));
}

}  // namespace sweeping
}  // namespace

void Sweep::add(const std::string& name, const std::string& value, const std::string& why, Report report) {
  Run& run = runs_.emplace_back(Run{name, {value, why}, {}, std::move(report)});
  std::tie(run.result, run.shown.detail) = sweeping::judged(run.report, baseline_, sweeping::size_of(run).has_value());
  run.shown.result = sweeping::kResultNames[static_cast<int>(run.result)];
}

void Sweep::skip(const std::string& name, const std::string& value, const std::string& why, const std::string& reason) {
  runs_.push_back({name, {value, why, sweeping::kResultNames[static_cast<int>(Result::not_run)], reason}});
}

std::vector<Sweep::Run> Sweep::runs_of(const std::string& name) const {
  std::vector<Run> runs = runs_;
  std::erase_if(runs, [&](const Run& run) { return run.name != name; });
  std::ranges::stable_sort(runs, {}, sweeping::size_of);
  return runs;
}

std::optional<std::int64_t> Sweep::size_between(const std::string& name) const {
  using namespace sweeping;
  const std::vector<Run> runs = runs_of(name);
  const Sizes failing = sizes_where(runs, true);
  const Sizes passing = sizes_where(runs, false);
  if (failing.empty() || passing.empty() || passing.back() >= failing.front()) return std::nullopt;
  // The test may be valid only for multiples of something.
  const std::int64_t step = std::gcd(common_factor(failing), common_factor(passing));
  const std::int64_t middle = passing.back() + (failing.front() - passing.back()) / step / 2 * step;
  return std::ranges::count(runs, middle, size_of) == 0 ? std::optional(middle) : std::nullopt;
}

Report Sweep::conclude() const {
  using namespace sweeping;
  Swept table;
  for (const Run& run : runs_) {
    if (std::ranges::count(table.axes, run.name, &Swept::Axis::name) == 0)
      table.axes.push_back(axis_of(runs_of(run.name)));
  }
  const auto count = [&](Result result) { return std::ranges::count(runs_, result, &Run::result); };
  const auto is_variation = [](const Run& run) { return run.name != kInputs && run.shown.why != kAsWritten; };
  const auto is_evidence = [&](const Run& run) { return is_variation(run) && run.result <= Result::fails; };

  Report report = baseline_;
  if (count(Result::fails) > 0) {
    const Run& smallest = *std::ranges::min_element(runs_, {}, rank_of);
    table.diagnosed = fmt::format("{} = {}", smallest.name, smallest.shown.value);
    report = smallest.report;
    report.summary = fmt::format("{} of {} runs fail. With {}: {}", count(Result::fails), runs_.size(), table.diagnosed,
                                 report.summary);
  } else if (report.verdict == Verdict::pass) {
    report.summary = fmt::format(
        "None of {} runs fails: {} pass, {} are acceptable, {} are invalid and {} were not run.", runs_.size(),
        count(Result::passes), count(Result::acceptable), count(Result::invalid), count(Result::not_run));
  }
  if (std::ranges::none_of(runs_, is_variation)) {
    report.verdict = Verdict::inconclusive;
    report.summary =
        "The test has no named size or type to vary: give one a name, or pass --vary NAME. " + report.summary;
  } else if (report.verdict != Verdict::bug && std::ranges::none_of(runs_, is_evidence)) {
    report.verdict = Verdict::inconclusive;
    report.summary = "The test gave a result with none of the other values. " + report.summary;
  }
  report.sweep = std::move(table);
  return report;
}

}  // namespace tileprobe::bundle
