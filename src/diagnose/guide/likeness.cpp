#include "diagnose/guide/likeness.h"

#include <algorithm>
#include <bit>

namespace tileprobe::guide {
namespace {

bool is_same_fault(const Finding& one, const Finding& other) {
  return one.cause == other.cause && one.location == other.location;
}

bool is_same_obstacle(const Obstacle& one, const Obstacle& other) {
  return one.kind == other.kind && one.location == other.location;
}

bool is_same_comparison(const ComparisonResult* one, const ComparisonResult* other) {
  return one->location == other->location && one->comparison.name == other->comparison.name;
}

bool has_same_errors(const ComparisonResult* one, const ComparisonResult* other) {
  const auto is_same = [&](double Comparison::* statistic) {
    return std::bit_cast<std::uint64_t>(one->comparison.*statistic) ==
           std::bit_cast<std::uint64_t>(other->comparison.*statistic);
  };
  return is_same_comparison(one, other) && one->comparison.mismatches == other->comparison.mismatches &&
         is_same(&Comparison::max_abs) && is_same(&Comparison::mean_abs);
}

template <typename Item, typename Equal>
bool is_among(const Item& item, const std::vector<Item>& items, Equal equal) {
  return std::ranges::any_of(items, [&](const Item& each) { return equal(item, each); });
}

}  // namespace

Likeness likeness(const Report& first, const Report& again) {
  if (again.verdict == Verdict::pass) return Likeness::passes;
  const auto same_if = [](bool holds) { return holds ? Likeness::same : Likeness::different; };
  if (!first.findings.empty()) return same_if(is_among(first.findings.front(), again.findings, is_same_fault));
  const bool has_new_obstacle = !std::ranges::all_of(
      again.obstacles, [&](const Obstacle& each) { return is_among(each, first.obstacles, is_same_obstacle); });
  if (!again.findings.empty() || has_new_obstacle || again.launches == 0) return Likeness::different;
  const auto before = failed_comparisons(first);
  const auto after = failed_comparisons(again);
  if (before.empty()) return same_if(after.empty() && first.verdict != Verdict::pass);
  return same_if(
      std::ranges::any_of(after, [&](const auto* each) { return is_among(each, before, is_same_comparison); }));
}

bool has_same_numbers(const Report& first, const Report& again) {
  return std::ranges::equal(failed_comparisons(first), failed_comparisons(again), has_same_errors);
}

bool has_comparison_like(const Report& report, const ComparisonResult& result) {
  return is_among(&result, failed_comparisons(report), has_same_errors);
}

bool has_finding(const Report& report, Cause cause) {
  return std::ranges::count(report.findings, cause, &Finding::cause) > 0;
}

std::vector<const ComparisonResult*> failed_comparisons(const Report& report) {
  std::vector<const ComparisonResult*> failed;
  for (const ComparisonResult& result : report.comparisons) {
    if (result.comparison.mismatches > 0) failed.push_back(&result);
  }
  return failed;
}

std::string how_it_failed(const Report& report) {
  if (!report.findings.empty()) return report.findings.front().message;
  if (!report.obstacles.empty()) return report.obstacles.front().message;
  const auto failed = failed_comparisons(report);
  return failed.empty() ? "a check of the test's own fails" : headline(failed.front()->comparison);
}

}  // namespace tileprobe::guide
