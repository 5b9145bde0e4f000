#pragma once

#include "cause/precision/stage.h"

namespace tileprobe::cause::precision {

/// Up to `count` of the positions, such that every beginning of the list is spread evenly over them.
Positions spread_over(const Ranges& positions, std::int64_t count);

/// One event, and those of its results that something depends on, counted from its first.
using VisitResults = std::function<void(const flow::Event&, const Ranges& results)>;

/// Some wrong elements, followed by a few from all over the array, on an excerpt of their own.
class Sample {
 public:
  static constexpr std::int64_t kMostWrong = 192;

  /// Takes as many of the first candidates as keep an experiment cheap.
  Sample(const Stage& whole, Positions candidates);
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;
  ~Sample() = default;

  std::size_t wrong = 0;  ///< How many of the positions are the wrong ones.
  Positions positions;
  flow::Excerpt excerpt;
  Stage stage;

  /// Visits, in the order of the tape, the events of a part that the wrong elements are made from.
  void visit_behind_wrong(Part part, const VisitResults& visit) const {
    visit_behind({0, size_of_wrong()}, part, visit);
  }
  /// The same for the others, which are typical of the array.
  void visit_behind_typical(Part part, const VisitResults& visit) const {
    visit_behind({size_of_wrong(), std::ssize(positions)}, part, visit);
  }

  /// An event's operands as they were recorded.
  [[nodiscard]] std::vector<Numbers> operands_of(const flow::Event& event) const;
  [[nodiscard]] Numbers results_of(const flow::Event& event) const;

 private:
  [[nodiscard]] std::int64_t size_of_wrong() const { return static_cast<std::int64_t>(wrong); }
  void visit_behind(Range elements, Part part, const VisitResults& visit) const;
};

}  // namespace tileprobe::cause::precision
