#include "repair/search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "repair/credit.h"
#include "repair/diff.h"
#include "repair/edits/lead.h"
#include "repair/files.h"
#include "repair/proposals.h"
#include "report/paths.h"

namespace tileprobe::repair {
namespace {

constexpr double kDearestCandidate = 6;
constexpr double kCostOfLaterFinding = 0.5;
constexpr double kCostOfGoingBlind = 1.5;
constexpr std::size_t kMostFindings = 8;

/// Infinite if some result that should be finite is not.
double mean_error(const Report& report) {
  double sum = 0;
  for (const ComparisonResult& result : report.comparisons) {
    const SpecialValues &actual = result.comparison.actual_values, &golden = result.comparison.golden_values;
    sum += actual.nans + actual.infinities > golden.nans + golden.infinities ? INFINITY : result.comparison.mean_abs;
  }
  return sum;
}

bool fails_unexplained(const Report& report) {
  return report.verdict == Verdict::inconclusive && report.obstacles.empty() && report.launches > 0 &&
         mismatches_in(report) > 0;
}

/// Whether the wrong numbers may have begun at a line that the report does not name.
bool may_be_misplaced(const Report& report) {
  constexpr Text kFarReaching =
      "formula wrong-offset wrong-length unwritten-output padding overflow domain cancellation uninitialized";
  return report.verdict == Verdict::bug && mismatches_in(report) > 0 &&
         is_among(name(report.findings.front().cause), kFarReaching);
}

/// With nothing compared, an edit that merely skips the work would pass too.
bool keeps_results(Cause cause) { return cause == Cause::missing_sync || cause == Cause::queue_misuse; }

}  // namespace

Search::Search(Report report, bool passed, const std::string& target)
    : first_(report), first_passed_(passed), report_(std::move(report)) {
  read_sources(report_, target, originals_);
  texts_ = originals_;
  propose();
}

void Search::propose() {
  program_ = std::make_shared<Program>(texts_);
  Attempt together{{.cost = -1}, {}};
  for (std::size_t i = 0; i < std::min(report_.findings.size(), kMostFindings); ++i) {
    std::vector<Candidate> candidates = repairs_for(report_.findings[i], report_, *program_);
    std::erase_if(candidates, [&](const Candidate& each) {
      const bool is_unverifiable = first_passed_ && first_.comparisons.empty() && !keeps_results(each.cause);
      return is_unverifiable || each.cost > kDearestCandidate;
    });
    std::ranges::stable_sort(candidates, {}, &Candidate::cost);
    const auto best = std::ranges::find_if(
        candidates, [&](const Candidate& each) { return !apply(*program_, each.changes).empty(); });
    if (best != candidates.end() && report_.findings[i].confirmed) {
      std::ranges::copy(best->changes, std::back_inserter(together.candidate.changes));
      together.findings.push_back(i);
    }
    for (Candidate& candidate : candidates) {
      candidate.cost += kCostOfLaterFinding * static_cast<double>(i);
      waiting_.push_back({std::move(candidate), {i}});
    }
  }
  if (together.findings.size() > 1) {
    // After the best single edit, which may mend them all.
    together.candidate.cost = waiting_.front().candidate.cost + 1e-3;
    waiting_.push_back(std::move(together));
  }
  std::ranges::stable_sort(waiting_, {}, cost_of);
  may_go_blind_ = fails_unexplained(report_) || (!waiting_.empty() && may_be_misplaced(report_));
  if (report_.verdict == Verdict::inconclusive) go_blind(0);
}

void Search::go_blind(double cost) {
  if (!std::exchange(may_go_blind_, false)) return;
  for (Candidate& candidate : blind_repairs(report_, *program_)) {
    candidate.cost += cost;
    waiting_.push_back({std::move(candidate), std::vector<std::size_t>(report_.verdict == Verdict::bug ? 1 : 0)});
  }
  std::ranges::stable_sort(waiting_, {}, cost_of);
}

bool Search::has(std::size_t index) {
  while (chosen_.size() <= index) {
    if (waiting_.empty() || cost_of(waiting_.front()) > kCostOfGoingBlind + 1) go_blind(kCostOfGoingBlind);
    if (waiting_.empty()) return false;
    std::string all;
    for (const auto& [path, text] : apply(*program_, waiting_.front().candidate.changes)) all += text;
    if (!all.empty() && seen_.insert(std::hash<std::string>{}(all)).second)
      chosen_.push_back(std::move(waiting_.front()));
    waiting_.pop_front();
  }
  return true;
}

Texts Search::edits(std::size_t index) const {
  Texts texts = apply(*program_, chosen_.at(index).candidate.changes);
  texts.insert(texts_.begin(), texts_.end());
  std::erase_if(texts, [&](const auto& file) { return originals_.at(file.first) == file.second; });
  return texts;
}

Effect Search::judge(const Report& trial, bool passed) const {
  if (trial.launches < report_.launches || !trial.obstacles.empty()) return Effect::none;
  if (passed && trial.verdict == Verdict::pass) return Effect::cure;

  const auto is_old = [&](const Finding& finding) {
    return std::ranges::count(report_.findings, finding.cause, &Finding::cause) > 0;
  };
  const auto is_observed = [](const Finding& finding) { return word_in(finding, "edit").empty() && finding.confirmed; };
  const auto wrong = mismatches_in(report_), still_wrong = mismatches_in(trial);
  // A launch that was stopped compared nothing, and hid what comes later.
  if (report_.comparisons.empty()) return !trial.comparisons.empty() ? Effect::progress : Effect::none;
  if (!std::ranges::all_of(trial.findings, is_old) || still_wrong > wrong) return Effect::none;
  const bool has_fewer = std::ssize(trial.findings) < std::ranges::count_if(report_.findings, is_observed);
  // Many a wrong offset stays in bounds, so a finding's going is not enough where it spoilt the numbers.
  const bool had_hazard = std::ranges::any_of(report_.findings, keeps_results, &Finding::cause);
  const bool is_closer = still_wrong < wrong || 2 * mean_error(trial) < mean_error(report_);
  const bool is_much_closer = 2 * still_wrong < wrong || 8 * mean_error(trial) < mean_error(report_);
  const bool compares_more = trial.comparisons.size() > report_.comparisons.size();
  return (has_fewer && (had_hazard || is_closer)) || compares_more || is_much_closer ? Effect::progress : Effect::none;
}

Search Search::after(std::size_t index, Report trial) const {
  Search next;
  next.first_ = first_;
  credit(chosen_.at(index), next.first_);
  next.first_passed_ = first_passed_;
  next.originals_ = originals_;
  read_sources(trial, {}, next.originals_);
  next.texts_ = edits(index);
  next.texts_.insert(next.originals_.begin(), next.originals_.end());
  next.report_ = std::move(trial);
  next.propose();
  return next;
}

Location Search::original(Location line) const {
  if (texts_.contains(line.file)) line.line = line_before(originals_.at(line.file), texts_.at(line.file), line.line);
  return line;
}

void Search::credit(const Attempt& attempt, Report& first) const {
  const Change& change = attempt.candidate.changes.front();
  const Source& source = program_->source_of(change.where);
  const Repair repair{original({source.path(), source.line_of(change.where)}), change, attempt.candidate.cause};
  if (attempt.findings.empty()) return add_finding(first, finding_from(repair));
  for (const std::size_t index : attempt.findings) {
    Finding finding = report_.findings[index];
    if (finding.location) finding.location = original(*finding.location);
    for (Related& related : finding.related) related.location = original(related.location);
    for (Location& caller : finding.callers) caller = original(caller);
    if (attempt.findings.size() == 1) confirm(finding, repair);
    add_finding(first, std::move(finding));
  }
}

Report Search::conclude(std::size_t index, const std::string& folder) const {
  std::string patch;
  for (const auto& [path, text] : edits(index)) {
    const std::string diff = unified_diff(shorten_path(path, folder), originals_.at(path), text);
    patch += diff;
    if (!diff.empty()) continue;
    patch.clear();
    break;
  }
  Report report = first_;
  credit(chosen_.at(index), report);
  attach(report, patch);
  return report;
}

}  // namespace tileprobe::repair
