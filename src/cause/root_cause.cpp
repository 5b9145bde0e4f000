#include "cause/root_cause.h"

#include <cmath>
#include <cstdlib>
#include <set>

#include "cause/logic/logic.h"
#include "cause/precision/inquest.h"

namespace tileprobe::cause {
namespace {

using precision::distance;
using precision::Gauge;
using precision::Inquest;
using precision::Positions;
using precision::Sample;
using precision::Stage;
using precision::Values;

// The gap between the fp64 runs is a fault's doing, rather than rounding's, from this share of an error on.
constexpr double kLeastGapShare = 0.25;
constexpr double kFinestToleranceByHand = 1e-5;

Failure narrowed(const Failure& failure, Ranges wrong) {
  Failure part = failure;
  part.wrong = std::move(wrong);
  return part;
}

Positions spread_over(const Ranges& wrong) { return precision::spread_over(wrong, Sample::kMostWrong); }

bool is_firm(const Finding& finding) { return !is_guess(finding); }

/// The wrong positions that are worst by each of several measures in turn, so that a few bad ones among very many
/// harmless ones are in any sample.
Positions worst_of(const Ranges& wrong, const Stage& whole, const Values& exact) {
  const Values& recorded = whole.recorded;
  const auto gap = [&](std::int64_t i) { return distance(exact.actual[i], exact.golden[i]); };
  const auto error = [&](std::int64_t i) { return distance(recorded.actual[i], recorded.golden[i]); };
  const auto relative = [&](double size, std::int64_t i) {
    return size > 0 && std::isfinite(size) && std::isfinite(recorded.golden[i]) ? size / std::abs(recorded.golden[i])
                                                                                : size;
  };
  const std::function<double(std::int64_t)> measures[] = {gap, error,
                                                          [&](std::int64_t i) { return relative(gap(i), i); },
                                                          [&](std::int64_t i) { return relative(error(i), i); }};
  std::vector<Positions> lists{spread_over(wrong)};
  for (const auto& measure : measures) {
    std::set<std::pair<double, std::int64_t>> ranked;
    for (const Range range : wrong) {
      for (std::int64_t i = range.begin; i < range.end; ++i) {
        const std::pair entry(-measure(i), i);
        if (ranked.size() < lists.front().size() || entry < *ranked.rbegin()) ranked.insert(entry);
        if (ranked.size() > lists.front().size()) ranked.erase(std::prev(ranked.end()));
      }
    }
    Positions& list = lists.emplace_back();
    for (const auto& [size, position] : ranked) list.push_back(position);
  }
  Positions worst;
  for (std::size_t rank = 0; rank < lists.front().size(); ++rank) {
    for (const Positions& list : lists) {
      if (std::ranges::count(worst, list[rank]) == 0) worst.push_back(list[rank]);
    }
  }
  return worst;
}

std::size_t count_parted(Gauge& gauge) { return gauge.count_wrong(std::bind_front(&Gauge::has_parted, &gauge)); }

/// The wrong positions whose gap is like those of the sample that have parted.
Ranges parted_among(const Ranges& wrong, const Stage& whole, const Values& exact, Gauge& gauge) {
  Ranges parted;
  double least = INFINITY;
  for (std::size_t i = 0; i < gauge.sample.wrong; ++i) {
    if (!gauge.has_parted(i)) continue;
    parted.push_back({gauge.sample.positions[i], gauge.sample.positions[i] + 1});
    least = std::min(least, gauge.harmless_gap(i));
  }
  if (parted.empty()) return {};
  for (const Range range : wrong) {
    for (std::int64_t i = range.begin; i < range.end; ++i) {
      const double gap = distance(exact.actual[i], exact.golden[i]);
      if (gap > least && gap >= kLeastGapShare * distance(whole.recorded.actual[i], whole.recorded.golden[i]))
        append(parted, {i, i + 1});
    }
  }
  return as_set(std::move(parted));
}

/// A golden from a file may have been computed in its own narrow type, and then no fp64 run can agree with it.
std::optional<Finding> narrow_golden(const Inquest& inquest) {
  Gauge& gauge = inquest.gauge;
  const auto is_beyond = [&](std::size_t i) { return gauge.gap(i) > gauge.gap_to_narrow_data(i); };
  if (gauge.has_reference || gauge.count_wrong(is_beyond) > 0 || !is_within_bounds(gauge)) return std::nullopt;
  Finding finding = harmless_cause(inquest);
  finding.experiment =
      "the kernel is as accurate as its types allow, and differs from the golden by no more than a "
      "computation in the golden's own type would";
  finding.confirmed = false;
  // A test that leaves room for rounding has more likely caught a small fault.
  if (gauge.is_fair) finding.evidence.emplace_back("guess", "the golden is narrow");
  return finding;
}

/// Whether the kernel first comes to one line after it has been at the other.
bool comes_after(const Stage& stage, const std::optional<Location>& line, const std::optional<Location>& other) {
  const auto first_at = [&](const std::optional<Location>& wanted) {
    return stage.find(precision::Part::kernel, [&](const flow::Event& event) {
      const std::vector<Location>& lines = stage.tape.sites.lines(event.place.site);
      return !lines.empty() && lines.front() == wanted;
    });
  };
  const flow::Event *later = first_at(line), *earlier = first_at(other);
  return later != nullptr && earlier != nullptr && later->first > earlier->first;
}

/// For the elements at which the fp64 runs differ.
std::vector<Finding> faults_of_logic(const Inquest& inquest) {
  // No kernel can match a NaN, unless the test lets NaNs be equal.
  std::optional<Finding> of_reference = domain_fault_of_reference(inquest);
  if (of_reference && !inquest.whole.tolerance.equal_nan) return {std::move(*of_reference)};
  std::vector<Finding> findings = logic_faults(inquest.failure);
  if (of_reference && std::ranges::none_of(findings, &Finding::confirmed)) return {std::move(*of_reference)};
  std::optional<Finding> birth = domain_fault(inquest);
  if (std::ranges::none_of(findings, is_firm)) {
    if (birth) return {std::move(*birth)};
    // The fp64 runs cannot see past a step that was not recorded.
    if (auto finding = lost_digits(inquest); finding && finding->confirmed) return {std::move(*finding)};
    if (auto finding = narrow_golden(inquest)) findings.insert(findings.begin(), std::move(*finding));
    return findings;
  }
  const auto is_finite = [&](std::size_t i) { return std::isfinite(inquest.gauge.recorded.actual[i]); };
  if (!birth || (birth->cause != Cause::overflow && inquest.gauge.count_wrong(is_finite) > 0)) return findings;
  // An edit further on only covers up the NaN or the infinity.
  if (comes_after(inquest.gauge.sample.stage, findings.front().location, birth->location)) return {std::move(*birth)};
  // At the very line, only another op or step says more than the birth does. A zero fits too many operands.
  const auto is_edit = [&](const char* edit) { return has_evidence(findings.front(), "edit", edit); };
  if (findings.front().location == birth->location &&
      std::ranges::none_of(std::array{"insert", "remove", "operator", "swap"}, is_edit))
    return {std::move(*birth)};
  // A step that is missed only where it would have kept a value finite is a guard.
  if (has_evidence(findings.front(), "step", "guard")) {
    Finding& guard = findings.front();
    guard.cause = birth->cause;
    guard.message = birth->message + ": " + guard.message;
    if (birth->location && birth->location != guard.location)
      guard.related.insert(guard.related.begin(), {*birth->location, birth->label});
  }
  return findings;
}

/// For the elements at which they agree.
std::optional<Finding> fault_of_rounding(const Inquest& inquest) {
  if (auto finding = lost_digits(inquest)) return finding;
  if (auto finding = domain_fault(inquest)) return finding;
  if (auto finding = biased_rounding(inquest)) return finding;
  if (!inquest.failure.has_time() || !is_within_bounds(inquest.gauge)) return std::nullopt;
  Finding finding = harmless_cause(inquest);
  const auto kernel_in_fp32 = [](const precision::Step& step, flow::Recipe& recipe) {
    if (step.part == precision::Part::kernel) to_fp32(step, recipe);
  };
  if (inquest.failure.is_tolerance_guessed && is_much_closer_with(inquest.gauge, kernel_in_fp32)) {
    finding.message =
        "the kernel errs by a few roundings, and would err less in fp32; whether the test would then pass is not known";
    finding.confirmed = false;
    finding.evidence.emplace_back("guess", "the test compares by hand");
  }
  return finding;
}

std::vector<Finding> listed(std::optional<Finding> finding) {
  return finding ? std::vector{std::move(*finding)} : std::vector<Finding>{};
}

std::vector<Finding> by_four_values(const Inquest& first) {
  const auto& [failure, whole, spread] = first;
  const std::size_t parted_in_sample = count_parted(spread);
  if (2 * parted_in_sample > spread.sample.wrong) return faults_of_logic(first);
  if (parted_in_sample == 0 && std::cmp_equal(spread.sample.wrong, total_size(failure.wrong)))
    return listed(fault_of_rounding(first));

  // A remedy that mends every element leaves none to look for.
  if (parted_in_sample == 0) {
    if (auto finding = lost_digits(first); finding && finding->confirmed) return {std::move(*finding)};
  }

  const Values exact = whole.evaluate(precision::all_in_fp64(spread.widens_feed));
  Gauge worst(whole, worst_of(failure.wrong, whole, exact));
  const Ranges parted = parted_among(failure.wrong, whole, exact, worst);
  if (parted.empty()) return listed(fault_of_rounding({failure, whole, worst}));

  const Failure of_logic = narrowed(failure, parted), of_rounding = narrowed(failure, subtract(failure.wrong, parted));
  Gauge logic_gauge(whole, worst_of(parted, whole, exact));
  std::vector<Finding> findings = faults_of_logic({of_logic, whole, logic_gauge});
  if (of_rounding.wrong.empty() || !failure.has_time()) return findings;
  Gauge rounding_gauge(whole, worst_of(of_rounding.wrong, whole, exact));
  std::optional<Finding> other = precision::lost_digits({of_rounding, whole, rounding_gauge});
  const bool has_fault =
      std::ranges::any_of(findings, [](const Finding& each) { return is_firm(each) && !is_harmless(each.cause); });
  if (!other || (has_fault && (!other->confirmed || other->cause == findings.front().cause))) return findings;
  findings.insert(has_fault ? std::ranges::find_if(findings, is_guess) : findings.begin(), std::move(*other));
  return findings;
}

}  // namespace

std::vector<Finding> root_causes(const Failure& failure) {
  if (failure.wrong.empty()) return {};
  const Stage& whole = Stage::of(failure);
  Gauge gauge(whole, spread_over(failure.wrong));
  const Inquest inquest{failure, whole, gauge};
  std::optional<precision::Blame> blame = conversion_fault(inquest);
  if (!blame) return by_four_values(inquest);

  std::vector<Finding> findings{std::move(blame->finding)};
  const Failure rest = narrowed(failure, intersect(blame->remaining, failure.wrong));
  if (!rest.wrong.empty() && failure.has_time())
    std::ranges::copy_if(logic_faults(rest), std::back_inserter(findings), &Finding::confirmed);
  return findings;
}

std::optional<bool> passes_in_fp32(const Failure& failure) {
  const Stage& whole = Stage::of(failure);
  const Sample sample(whole, spread_over(failure.wrong));
  const precision::Search search(failure, whole, sample, {precision::Part::kernel, precision::to_fp32});
  if (search.lines().empty()) return std::nullopt;
  return search.is_reached_with(search.lines()) && search.remaining_with(search.lines()).empty();
}

Tolerance tolerance_for_mends(const Failure& failure) {
  Tolerance tolerance = failure.comparison.tolerance;
  if (!failure.is_tolerance_guessed) return tolerance;
  const Stage& whole = Stage::of(failure);
  const DType dtype = coarser(precision::output_type_of(whole), failure.comparison.golden_dtype);
  if (!is_float(failure.comparison.golden_dtype)) return tolerance;
  double typical = 0;
  for (const double value : whole.recorded.golden)
    typical += std::isfinite(value) ? std::abs(value) / static_cast<double>(whole.recorded.golden.size()) : 0;
  const double share = std::max(2 * epsilon(dtype), kFinestToleranceByHand);
  tolerance.rtol = std::max(tolerance.rtol, share);
  tolerance.atol = std::max(tolerance.atol, share * typical);
  return tolerance;
}

bool tries_edits() { return std::getenv("TILEPROBE_NO_TRIAL_EDITS") == nullptr; }

bool is_harmless(Cause cause) {
  return cause == Cause::tolerance || cause == Cause::accumulation_order || cause == Cause::tie_break;
}

bool has_evidence(const Finding& finding, std::string_view key, const std::string& value) {
  return std::ranges::any_of(finding.evidence, [&](const auto& entry) {
    return entry.first == key && entry.second == decltype(entry.second)(value);
  });
}

bool is_guess(const Finding& finding) {
  return std::ranges::any_of(finding.evidence, [](const auto& entry) { return entry.first == "guess"; });
}

}  // namespace tileprobe::cause
