#include "bisect/bisect.h"

#include <atomic>
#include <mutex>
#include <thread>

#include "base/parallel.h"
#include "bisect/referee.h"
#include "bisect/same_graph.h"
#include "bisect/search/search.h"

namespace tileprobe::bisect {
namespace {

bool runs_alike(const Stage& a, const Stage& b) {
  return a.obstacle.empty() && b.obstacle.empty() && a.manner == b.manner && same_graph(*a.graph, *b.graph);
}

class Bisection {
 public:
  Bisection(std::span<const Stage> stages, std::span<const Tensor> inputs, const Options& options)
      : stages_(stages),
        inputs_(inputs),
        options_{.garbage = options.garbage, .tracks = false, .may_go_on = polling(options.may_go_on)},
        is_strict_(options.is_strict),
        runs_(stages.size()),
        outcomes_(stages.size()),
        distinct_(inputs.size()) {
    for (std::size_t i = 0; i < stages.size(); ++i) {
      originals_.push_back(i > 0 && runs_alike(stages[i - 1], stages[i]) ? originals_.back() : i);
      is_needed_.push_back(i == 0 || stages[i].is_wanted);
    }
  }

  void adopt(const EarlyRun& early) {
    // A fault or an obstacle names lines, which an equal graph need not share.
    const bool names_lines = !early.run.trace.faults.all().empty() || !early.run.obstacle.empty();
    if (names_lines && early.run.trace.ending != LaunchEnd::out_of_time) return;
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      if (originals_[i] == i && stages_[i].obstacle.empty() && same_graph(*stages_[i].graph, *early.graph))
        share_memory(runs_[i].emplace(early.run).arguments);
    }
  }

  std::vector<Outcome> run() {
    run_needed();
    for (std::size_t i = 0; i < stages_.size();) {
      if (is_needed_[i] && needs_those_skipped(i)) {
        std::fill_n(is_needed_.begin() + static_cast<std::ptrdiff_t>(last_), i - last_, true);
        run_needed();
        i = last_ + 1;
        continue;
      }
      if (is_needed_[i]) settle(i);
      ++i;
    }
    return std::move(outcomes_);
  }

 private:
  /// Only the caller's thread may ask, and the others hear of its answer.
  std::function<bool()> polling(const std::function<bool()>& ask) {
    if (!ask) return {};
    return [this, &ask, caller = std::this_thread::get_id()] {
      if (is_stopped_ || std::this_thread::get_id() != caller) return !is_stopped_;
      try {
        is_stopped_ = !ask();
      } catch (...) {
        is_stopped_ = true;
        throw;
      }
      return !is_stopped_;
    };
  }

  [[nodiscard]] const Run& run_of(std::size_t stage) const { return *runs_[originals_[stage]]; }
  [[nodiscard]] Side side(std::size_t stage) const { return {stages_[stage], run_of(stage)}; }

  void run_needed() {
    std::vector<std::size_t> due;
    // The later stages take longer, so they start first.
    for (std::size_t i = stages_.size(); i-- > 0;) {
      const std::size_t original = originals_[i];
      if (is_needed_[i] && !runs_[original] && (due.empty() || due.back() != original)) due.push_back(original);
    }
    parallel_tasks(std::ssize(due), [&](std::int64_t n) {
      const Stage& stage = stages_[due[n]];
      Run run{.obstacle = stage.obstacle};
      if (run.obstacle.empty()) run = run_on_copies(*stage.graph, stage.run, inputs_, options_);
      share_memory(run.arguments);
      runs_[due[n]] = std::move(run);
    });
  }

  void share_memory(std::vector<Tensor>& arguments) {
    const std::lock_guard lock(mutex_);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const auto known =
          std::ranges::find_if(distinct_[i], [&](const Tensor& old) { return same_bytes(old, arguments[i]); });
      arguments[i] = known != distinct_[i].end() ? *known : distinct_[i].emplace_back(arguments[i]);
    }
  }

  [[nodiscard]] bool ends_alike(std::size_t earlier, std::size_t later) const {
    const Run &a = run_of(earlier), &b = run_of(later);
    return new_fault(a.trace, b.trace) == nullptr && new_fault(b.trace, a.trace) == nullptr &&
           std::ranges::equal(a.arguments, b.arguments, same_bytes);
  }

  [[nodiscard]] bool needs_those_skipped(std::size_t stage) const {
    return stage > last_ + 1 && !is_needed_[stage - 1] && run_of(stage).obstacle.empty() && !ends_alike(last_, stage);
  }

  void settle(std::size_t stage) {
    const Run& run = run_of(stage);
    Outcome& outcome = outcomes_[stage];
    if (!run.obstacle.empty()) {
      outcome = {.result = Result::not_run, .detail = run.obstacle};
    } else if (!referee_) {
      referee_.emplace(side(stage), inputs_, options_, is_strict_);
      outcome.result = Result::reference;
    } else {
      outcome = judged(stage);
    }
    outcome.against = trusted_;
    outcome.arguments = run.arguments;
    last_ = stage;
    if (outcome.result == Result::wrong) wrong_ = stage;
    if (agrees(outcome.result) || outcome.result == Result::undecided) {
      trusted_ = stage;
      wrong_.reset();
    }
  }

  Outcome judged(std::size_t stage) {
    if (originals_[stage] == originals_[trusted_]) return {.result = Result::unchanged};
    const bool keeps_bits = std::ranges::all_of(stages_.subspan(trusted_ + 1, stage - trusted_), &Stage::keeps_bits);
    Outcome outcome = wrong_ && ends_alike(*wrong_, stage)
                          ? Outcome{.result = Result::wrong, .differences = outcomes_[*wrong_].differences}
                          : referee_->judge(side(trusted_), side(stage), keeps_bits);
    if (wrong_ && !agrees(outcome.result)) {
      outcome.result = Result::still_wrong;
      outcome.detail = "since " + stages_[*wrong_].name;
    } else if (outcome.result == Result::wrong) {
      outcome.culprit = find_culprit(side(trusted_), side(stage), outcome.differences, inputs_, options_);
    }
    return outcome;
  }

  std::span<const Stage> stages_;
  Placement inputs_;
  std::atomic<bool> is_stopped_ = false;
  ir::RunOptions options_;
  bool is_strict_;
  std::vector<std::size_t> originals_;  // For each stage, the first that runs just as it does.
  std::vector<bool> is_needed_;
  std::vector<std::optional<Run>> runs_;
  std::vector<Outcome> outcomes_;
  std::mutex mutex_;
  std::vector<std::vector<Tensor>> distinct_;  // What each argument has been seen to hold.
  std::optional<Referee> referee_;
  std::size_t last_ = 0;
  std::size_t trusted_ = 0;
  std::optional<std::size_t> wrong_;  // Since `trusted_`.
};

}  // namespace

std::string_view name(Result result) {
  static constexpr std::string_view kNames[] = {"reference",   "unchanged", "same",    "rounding", "wrong",
                                                "still wrong", "undecided", "not run", "skipped"};
  return kNames[static_cast<int>(result)];
}

std::vector<Outcome> bisect(std::span<const Stage> stages, std::span<const Tensor> inputs, const Options& options) {
  return bisect(stages, inputs, options, {});
}

std::vector<Outcome> bisect(std::span<const Stage> stages, std::span<const Tensor> inputs, const Options& options,
                            std::span<const EarlyRun> early_runs) {
  Bisection bisection(stages, inputs, options);
  for (const EarlyRun& early : early_runs) bisection.adopt(early);
  return bisection.run();
}

}  // namespace tileprobe::bisect
