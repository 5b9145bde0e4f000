#pragma once

#include "cause/precision/sample.h"

namespace tileprobe::cause::precision {

/// Lines of source, as `Step::line` names them.
using Lines = std::vector<Site>;

/// A change that may be made line by line.
struct Remedy {
  Part part = Part::kernel;
  Change apply;
  bool widens_output = false;

  [[nodiscard]] Change at(Lines lines) const;
};

/// Whether the element at an index of the sample is good enough.
using Goal = std::function<bool(const Values&, std::size_t)>;

/// The lines that need a remedy, and what it does to the whole comparison.
struct Cure {
  Lines lines;       ///< The one that adds the most error comes first.
  Ranges remaining;  ///< The positions that are wrong even so, but for those that other faults explain.
};

/// Looks on a sample for the fewest lines at which a remedy reaches a goal, and confirms them on the whole tape.
class Search {
 public:
  /// Without a goal, it is that the comparison passes.
  Search(const Failure& failure, const Stage& whole, const Sample& sample, Remedy remedy, Goal goal = {});

  [[nodiscard]] const Remedy& remedy() const { return remedy_; }
  [[nodiscard]] bool has_goal() const { return goal_ != nullptr; }
  /// All at which the remedy changes something, in the order of the tape.
  [[nodiscard]] const Lines& lines() const { return lines_; }
  [[nodiscard]] bool is_reached_with(const Lines& lines) const;

  /// The share of the wrong elements' error that comes back under `change`, made on top of the remedy at every line.
  [[nodiscard]] double share_of(const Change& change) const;
  /// The share that a line adds if it alone stays as written.
  [[nodiscard]] double share_of(Site line) const;

  /// The goal must be reached with all lines.
  [[nodiscard]] Cure smallest() const;
  [[nodiscard]] Ranges remaining_with(const Lines& lines) const;

 private:
  [[nodiscard]] double share_in(const Values& values) const;
  [[nodiscard]] Lines fewest_of(const Lines& ranked, const Lines& needed) const;

  const Failure& failure_;
  const Stage& whole_;
  const Sample& sample_;
  Remedy remedy_;
  Goal goal_;
  Lines lines_;
  mutable std::optional<Values> cured_;
};

/// The positions that are wrong in these values, but for those that were wrong before and are no part of the failure.
Ranges wrong_in(const Failure& failure, const Stage& whole, const Values& values);

}  // namespace tileprobe::cause::precision
