#pragma once

#include <set>

#include "diagnose/garbage.h"
#include "diagnose/judged.h"

namespace tileprobe {

/// The comparisons of one run of a test, each held against what the checks saw in the launches behind it.
class Ledger {
 public:
  std::vector<Judged> comparisons;
  GarbageExperiments experiments;
  Session::Listener listener;
  bool seeks_repairs = true;
  bool has_repaired = false;

  /// `known` gives the arrays' places on the tape, if they were taken from there.
  Judged& add(Observation observation, std::optional<Sides> known = {});

  [[nodiscard]] bool has_compared(const Output& output) const;
  /// Among the launches that wrote an array, and those since the comparison before.
  [[nodiscard]] std::vector<const LaunchRecord*> spoiled_launches(const std::optional<OutputMap>& map) const;
  /// The failed comparisons that the checks do not settle.
  std::vector<OpenFailure> open_failures(const TestOutcome& outcome);

 private:
  void explain(Judged& judged, Compared evidence);
  /// Whether all that the checks say of some wrong elements may be a mere consequence.
  [[nodiscard]] bool doubts_checks(const Inquiry& inquiry, const std::optional<OutputMap>& map) const;

  std::set<OutputKey> compared_;
};

}  // namespace tileprobe
