#include "tiling/search.h"

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "cause/root_cause.h"
#include "diagnose/retrial/retrial.h"
#include "repair/diff.h"
#include "report/paths.h"
#include "tiling/blame.h"
#include "tiling/fairness.h"
#include "tiling/prints.h"
#include "tiling/python_hosts.h"
#include "trace/check.h"

namespace tileprobe::tiling {
namespace {

constexpr std::size_t kMostSourceBytes = 2 << 20;
constexpr int kMostBuilds = 4;
constexpr std::size_t kMostSlips = 600;
constexpr std::size_t kMostRivals = 120;
constexpr std::size_t kLongestRound = 300;
constexpr std::size_t kLongestBlindRound = 40;  // With no samples of a golden, a fork does not know success.
constexpr double kSecondsToCompile = 60;
constexpr int kFewestRuns = 4;
constexpr int kMostRuns = 16;
constexpr int kMostCompiledSlips = 6;
// A change of the kernel that costs no more than this beyond the host's is as likely.
constexpr double kMargin = 0.4;
constexpr double kCostOfGaps = 1;
// A kernel that no longer takes a branch may only be spared the host's wrong number.
constexpr double kCostOfSkipping = 1;
// A test may let a few elements be wrong, but not this share of those that made it fail.
constexpr std::int64_t kNearer = 10;

bool is_check(const Finding& finding, const Check& check) {
  return cause::has_evidence(finding, "check", std::string(check.code));
}

Symptoms symptoms_of(const Report& report) {
  constexpr Cause kMayFollow[] = {Cause::buffer_capacity, Cause::api_misuse, Cause::uninitialized, Cause::crash,
                                  Cause::domain};
  Symptoms symptoms{.is_of_place = report.findings.empty()};
  for (const Finding& finding : report.findings) {
    const bool lacks_guard = cause::has_evidence(finding, "step", "guard");
    symptoms.is_of_place |= may_be_consequence(finding) || cause::is_guess(finding) || !finding.confirmed ||
                            (std::ranges::count(kMayFollow, finding.cause) > 0 && !lacks_guard);
    symptoms.is_misaligned |= finding.cause == Cause::misaligned;
    symptoms.breaks_limit |= finding.cause == Cause::buffer_capacity;
  }
  for (const Finding& note : report.notes) symptoms.is_misaligned |= is_check(note, check::kRoundedDown);
  return symptoms;
}

Texts texts_of(const std::vector<std::string>& files) {
  Texts texts;
  std::size_t bytes = 0;
  for (const std::string& file : files) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(file, error);
    if (error || bytes + size > kMostSourceBytes) continue;
    try {
      texts[file] = read_file(file);
      bytes += size;
    } catch (const InputError&) {
      continue;  // What cannot be read has no dials.
    }
  }
  return texts;
}

/// Not an array of literals, which is data.
bool packs_variables(const Expr* call) {
  if (!packs_numbers(*call) || call->arguments().empty()) return false;
  const Expr& first = call->arguments().front();
  return !first.is(Form::list) ||
         !std::ranges::all_of(first.parts, [](const Expr& each) { return each.number().has_value(); });
}

/// A Python test that only hands on the sizes of its tensors computes no tiling.
bool may_compute_tiling(const Panel& panel, const Symptoms& symptoms) {
  for (int dial = 0; dial < panel.size(); ++dial) {
    const Expr& expr = panel[dial];
    if (expr.statement->source->is_python()) {
      const bool is_packed = std::ranges::any_of(expr.statement->nodes(), packs_variables);
      if (symptoms.breaks_limit || is_packed || expr.is(Form::binary, "/ // % -")) return true;
    } else if (!panel.is_constant(dial) && !panel.program().is_kernel(*expr.statement)) {
      return true;
    }
  }
  return false;
}

/// The largest divisor of `wanted` that is below both numbers, or 0.
std::int64_t divisor_below(std::int64_t was, std::int64_t wanted) {
  constexpr std::int64_t kLargestFactor = 1 << 20;
  for (std::int64_t factor = 2; factor <= std::min(wanted, kLargestFactor); ++factor) {
    if (wanted % factor == 0 && wanted / factor < was) return wanted / factor;
  }
  return 0;
}

std::vector<std::uint64_t> results_of(const Run& run) {
  std::vector<std::uint64_t> results;
  for (const LaunchPrint& launch : run.launches) results.push_back(launch.results);
  return results;
}

class HostSearch {
 public:
  HostSearch(const Report& report, const Subject& subject, const Texts& texts)
      : report_(report), subject_(subject), texts_(texts), panel_(texts), symptoms_(symptoms_of(report)) {
    for (const ComparisonResult& result : report.comparisons) compared_.insert(result.comparison.name);
  }

  std::optional<Report> run() {
    if (!may_follow_from_tiling(symptoms_) || !may_compute_tiling(panel_, symptoms_) || !survey()) return std::nullopt;
    std::vector<Slip> slips = slips_of(Side::host, panel_, failing_, symptoms_);
    if (symptoms_.is_of_place) std::ranges::copy(layout_slips(panel_), std::back_inserter(slips));
    std::ranges::stable_sort(slips, {}, &Slip::cost);
    slips.resize(std::min(slips.size(), kMostSlips));
    for (std::span<const Slip> waiting = slips; !waiting.empty();) {
      for (const Hope& hope : hopes_among(waiting)) {
        if (runs_ >= kMostRuns || (runs_ >= kFewestRuns && seconds_left() <= 0)) return std::nullopt;
        const std::optional<Run> mended = try_whole(hope);
        if (mended && is_fair(*hope.slip, failing_, *mended) && !is_free_choice(*hope.slip, *mended))
          return conclude({panel_, *hope.slip, failing_, *mended});
      }
      if (seconds_left() <= 0) break;
    }
    return std::nullopt;
  }

 private:
  /// A slip that is worth a run of the whole test, with what its fork did if it had one.
  struct Hope {
    const Slip* slip;
    std::optional<Run> screened;
    double cost;
  };

  [[nodiscard]] double seconds_left() const {
    return subject_.seconds - std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
  }

  [[nodiscard]] bool may_follow_from_tiling(const Symptoms& symptoms) const {
    return symptoms.is_of_place || !key_tests(panel_.program()).empty();
  }

  [[nodiscard]] bool needs_compiler(const Changes& changes) const {
    return !changes.empty() && !panel_.program().source_of(changes.front().where).is_python();
  }

  std::pair<Outcome, Answer> rerun(Plan plan, const Changes& changes = {}) {
    plan.dials = panel_.size();
    const bool compiles = failing_.readings.empty() || needs_compiler(changes);
    Outcome outcome =
        subject_.run({panel_.texts(changes), to_bytes(plan), 2 * plan.seconds + (compiles ? kSecondsToCompile : 0)});
    auto answer = from_bytes<Answer>(outcome.answer);
    return {std::move(outcome), std::move(answer)};
  }

  /// Runs the test with its dials in place, and no rule. False unless it fails again.
  bool survey() {
    for (int builds = 0; builds < kMostBuilds; ++builds) {
      auto [outcome, answer] = rerun({});
      const auto is_spared = [&](const Obstacle& each) { return each.location && panel_.spare(*each.location); };
      if (outcome.report.launches == 0 && std::ranges::count_if(outcome.report.obstacles, is_spared) > 0) continue;
      failing_ = std::move(answer.run);
      samples_ = std::move(answer.samples);
      panel_.read_constants(failing_);
      began_ = std::chrono::steady_clock::now();
      if (!failing_.is_faulty()) passes_with_[results_of(failing_)] = false;
      // Of a suite, this one case may fail for another reason than the rest.
      return !failing_.readings.empty() && !passes(outcome) && may_follow_from_tiling(symptoms_of(outcome.report)) &&
             (outcome.report.launches > 0 || !outcome.report.findings.empty());
    }
    return false;
  }

  static bool passes(const Outcome& outcome) { return outcome.passed && outcome.report.verdict == Verdict::pass; }

  [[nodiscard]] bool is_fair(const Slip& slip, const Run& failing, const Run& changed) const {
    // A wrong place is not mended while tiles still land on each other.
    const bool is_misplaced = !report_.findings.empty() && report_.findings.front().cause == Cause::wrong_offset;
    if (is_misplaced && repeats_work(changed, {})) return false;
    return is_same_task(failing, changed, slip, compared_) && is_as_demanding(failing, changed, slip);
  }

  /// Takes some slips off the front, and drops those whose forks show that they cannot mend the test.
  template <typename Promises>
  std::vector<Hope> screen(std::span<const Slip>& waiting, Side side, Promises promises) {
    const bool is_blind = samples_.empty() && !failing_.is_faulty();
    const auto round = waiting.first(std::min(waiting.size(), is_blind ? kLongestBlindRound : kLongestRound));
    Plan plan{.launches = static_cast<int>(failing_.launches.size()),
              .samples = samples_,
              .is_of_host = side == Side::host,
              .seconds = std::max(seconds_left(), subject_.seconds / 4)};
    for (const Slip& slip : round) {
      if (!slip.rules.empty() && plan.launches > 0) plan.screened.push_back(slip.rules);
    }
    Answer answer = plan.screened.empty() ? Answer() : rerun(plan).second;
    std::vector<Hope> hopes;
    auto run = answer.screened.begin();
    for (const Slip& slip : round) {
      if (slip.rules.empty() || answer.screened.empty()) {
        hopes.push_back({&slip, std::nullopt, slip.cost});
      } else {
        if (run == answer.screened.end()) break;
        const bool is_near = !run->readings.empty() && kNearer * run->wrong_samples() <= answer.control.wrong_samples();
        if (is_near && promises(slip, answer.control, *run)) hopes.push_back({&slip, std::move(*run), slip.cost});
        ++run;
      }
      waiting = waiting.subspan(1);
    }
    return hopes;
  }

  std::vector<Hope> hopes_among(std::span<const Slip>& waiting) {
    const bool has_gap = !report_.findings.empty() && report_.findings.front().cause == Cause::unwritten_output;
    std::vector<Hope> hopes = screen(waiting, Side::host, [&](const Slip& slip, const Run& control, const Run& run) {
      return is_fair(slip, control, run) && run.yield() > (has_gap && !control.is_faulty() ? control.yield() : 0);
    });
    std::int64_t best = 0;
    for (const Hope& hope : hopes) best = std::max(best, hope.screened ? hope.screened->yield() : 0);
    for (Hope& hope : hopes) {
      if (!hope.screened) continue;
      if (samples_.empty() ? hope.screened->yield() < best : hope.screened->wrong_samples() > 0)
        hope.cost += kCostOfGaps;
      // More cores make smaller shares, but only of this data.
      const bool adds_cores = hope.screened->launches.front().blocks != failing_.launches.front().blocks;
      if (hope.slip->kind == Slip::Kind::limit && adds_cores) hope.cost += kCostOfGaps;
    }
    std::ranges::stable_sort(hopes, {}, &Hope::cost);
    return hopes;
  }

  /// The run of the whole test, if it passes.
  std::optional<Run> try_whole(const Hope& hope) {
    const Slip& slip = *hope.slip;
    if (hope.screened) {
      const auto known = passes_with_.find(results_of(*hope.screened));
      if (known != passes_with_.end() && !known->second) return std::nullopt;
    }
    const bool is_compiled = slip.rules.empty();
    if (is_compiled && needs_compiler(slip.changes) && ++builds_ > kMostCompiledSlips) return std::nullopt;
    ++runs_;
    auto [outcome, answer] = is_compiled ? rerun({}, slip.changes) : rerun({.rules = slip.rules});
    if (hope.screened) passes_with_[results_of(*hope.screened)] = passes(outcome);
    if (!passes(outcome) || answer.run.readings.empty()) return std::nullopt;
    panel_.read_constants(answer.run);
    if (slip.dial >= 0 && panel_.is_constant(slip.dial)) read_changed_constant(slip, answer.run);
    return std::move(answer.run);
  }

  void read_changed_constant(const Slip& slip, Run& run) const {
    const int root = panel_.root_of(slip.dial);
    if (const auto value = panel_.constant_value(panel_[root], &panel_[slip.dial], slip.value))
      run.readings[root].samples.front() = *value;
  }

  /// A kernel may cope with some tile sizes or core counts, and not with others. Then the host's is not wrong.
  bool is_free_choice(const Slip& slip, const Run& mended) {
    if (slip.kind != Slip::Kind::rounding && slip.kind != Slip::Kind::term && slip.kind != Slip::Kind::number)
      return false;
    const int root = panel_.root_of(slip.dial);
    const auto values = first_difference(failing_.readings[root], mended.readings[root]);
    const std::int64_t smaller = values ? divisor_below(values->first, values->second) : 0;
    if (smaller == 0) return false;
    const Slip other = with_value(panel_, root, smaller);
    return try_whole({&other, std::nullopt, 0}).has_value();
  }

  /// The cost of the likeliest change of the kernel that mends the test too, if it is about as likely as the host's.
  std::optional<double> rival_of(const Cure& cure) {
    if (cure.slip.kind == Slip::Kind::key)
      return shows_wrong_key(failing_, cure.mended) ? std::nullopt : std::optional(cure.slip.cost);
    std::vector<Slip> slips = slips_of(Side::kernel, panel_, failing_, symptoms_);
    std::erase_if(slips, [&](const Slip& each) { return each.rules.empty() || each.cost > cure.slip.cost + kMargin; });
    // Those on the numbers that the cure changes come first, in case the time runs out.
    std::ranges::stable_partition(slips, [&](const Slip& each) {
      const int root = panel_.root_of(each.dial);
      return panel_.is_constant(root) || first_difference(failing_.readings[root], cure.mended.readings[root]);
    });
    slips.resize(std::min(slips.size(), kMostRivals));
    const auto does_as_well = [&](const Slip&, const Run&, const Run& run) {
      return !repeats_work(run, cure.mended) && (!samples_.empty() || run.yield() >= cure.mended.yield());
    };
    const int most_runs = runs_ + kFewestRuns;
    for (std::span<const Slip> waiting = slips; !waiting.empty();) {
      std::vector<Hope> hopes = screen(waiting, Side::kernel, does_as_well);
      for (Hope& hope : hopes) {
        if (hope.screened && skips_code(*hope.screened, failing_, cure.mended)) hope.cost += kCostOfSkipping;
      }
      std::ranges::stable_sort(hopes, {}, &Hope::cost);
      for (const Hope& hope : hopes) {
        const auto known = hope.screened ? passes_with_.find(results_of(*hope.screened)) : passes_with_.end();
        if (known != passes_with_.end() ? known->second : runs_ < most_runs && try_whole(hope)) return hope.cost;
      }
      if (seconds_left() <= 0) break;
    }
    return std::nullopt;
  }

  std::optional<Report> conclude(const Cure& cure) {
    if (const std::optional<double> rival = rival_of(cure))
      return *rival < cure.slip.cost - kMargin ? std::nullopt : std::optional(with_host_in_doubt(report_, cure));
    return with_host_at_fault(report_, cure, subject_.wants_patch ? patch_for(cure.slip) : "");
  }

  /// Empty unless the whole test passes with the user's own text so changed.
  [[nodiscard]] std::string patch_for(const Slip& slip) const {
    const Texts edits = repair::apply(panel_.program(), slip.changes);
    if (edits.empty() ||
        !passes(subject_.run(
            {.edits = edits, .plan = to_bytes(Plan()), .extra_seconds = kSecondsToCompile, .is_whole = true})))
      return "";
    std::string patch;
    for (const auto& [path, text] : edits)
      patch += repair::unified_diff(shorten_path(path, working_folder()), texts_.at(path), text);
    return patch;
  }

  const Report& report_;
  const Subject& subject_;
  const Texts& texts_;
  Panel panel_;
  const Symptoms symptoms_;
  std::set<std::string> compared_;
  Run failing_;
  std::vector<Sample> samples_;
  std::map<std::vector<std::uint64_t>, bool> passes_with_;  // By what the launches wrote, if the checks saw no fault.
  std::chrono::steady_clock::time_point began_;
  int runs_ = 0;
  int builds_ = 0;
};

}  // namespace

std::optional<Report> trace_to_host(const Report& report, const Subject& subject) {
  const bool fails = report.verdict == Verdict::bug || report.verdict == Verdict::inconclusive;
  if (!fails || !cause::tries_edits()) return std::nullopt;
  const Texts texts = texts_of(subject.files);
  return HostSearch(report, subject, texts).run();
}

}  // namespace tileprobe::tiling
