#pragma once

#include <memory>
#include <set>

#include "diagnose/result.h"
#include "repair/candidate.h"

namespace tileprobe::repair {

/// What came of a candidate's trial.
enum class Effect : std::uint8_t {
  none,
  progress,  ///< One fault is gone, and another remains.
  cure,
};

/// The repairs for one report, the likeliest first. Whoever can run the test tries them in turn:
///
///     for (i = 0; search.has(i); ++i)
///       if (search.judge(run(search.edits(i))) == Effect::cure) return search.conclude(i, folder);
class Search {
 public:
  /// `target` is the test's file, if it has one.
  Search(Report report, bool passed, const std::string& target);

  [[nodiscard]] bool has(std::size_t index);
  /// The new texts of all files that differ from the user's.
  [[nodiscard]] Texts edits(std::size_t index) const;
  [[nodiscard]] Effect judge(const Report& trial, bool passed) const;

  /// The search for what remains after a candidate that made progress, given the report of its trial.
  [[nodiscard]] Search after(std::size_t index, Report trial) const;

  /// The first report, with the patch that ends in this cure. The diff names files from `folder`.
  [[nodiscard]] Report conclude(std::size_t index, const std::string& folder) const;

 private:
  /// A candidate, with the findings that it is meant for; none if it is blind.
  struct Attempt {
    Candidate candidate;
    std::vector<std::size_t> findings;
  };

  Search() = default;
  static double cost_of(const Attempt& attempt) { return attempt.candidate.cost; }
  void propose();
  /// Adds the edits that no finding points to, once.
  void go_blind(double cost);
  void credit(const Attempt& attempt, Report& first) const;
  [[nodiscard]] Location original(Location line) const;

  Report first_;  ///< With what the earlier repairs have shown.
  bool first_passed_ = false;
  Texts originals_;
  Report report_;  ///< Of the texts that are being repaired.
  Texts texts_;
  std::shared_ptr<const Program> program_;
  bool may_go_blind_ = false;
  std::deque<Attempt> waiting_;
  std::vector<Attempt> chosen_;
  std::set<std::size_t> seen_;
};

}  // namespace tileprobe::repair
