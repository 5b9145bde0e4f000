#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cause/op_error.h"
#include "compare/compare.h"
#include "compare/standards/standard.h"
#include "diagnose/alignment.h"
#include "diagnose/reproduction.h"
#include "review/sighting.h"
#include "trace/finding.h"

namespace tileprobe {

enum class Verdict : std::uint8_t { pass, acceptable, bug, inconclusive };

/// Where the first wrong element of a comparison came from.
struct Provenance {
  std::string sentence;  ///< Its tile, its core and that core's offset, and what a period matches.
  std::optional<Location> store;
  Evidence evidence;
};

/// A cause that the symptoms point to, and that nothing has confirmed.
struct Suspect {
  Cause cause = Cause::formula;
  std::string symptom;
  std::string check;  ///< What to look at next.
};

struct ComparisonResult {
  Comparison comparison;
  std::optional<Location> location;  ///< The test's own call.
  std::string golden_source;         ///< Said when the golden was sought or given by a flag.
  std::optional<Provenance> provenance;
  std::vector<Suspect> suspects;
  std::optional<Acceptance> acceptance;  ///< Where a standard was named, it decides.
  std::vector<cause::OpError> growth;    ///< Only for the smallest failure that the tape was asked about.

  [[nodiscard]] bool passed() const { return acceptance ? acceptance->passed : comparison.mismatches == 0; }
};

/// Something that kept the run from a verdict: a compile error, an unsupported call, an exception, an unpaired file.
struct Obstacle {
  std::string kind;  ///< "compile-error", "unsupported", "exception", "timeout", "unreadable", "unpaired"
  std::string message;
  std::optional<Location> location;
};

/// A run of the test with one thing changed.
struct Experiment {
  std::string name;    ///< "A", "B", "C", "D", "fp32", "seeds", "schedules"
  std::string change;  ///< "one core at a time"
  std::string result;  ///< "passes", "fails", "mixed", "not applicable", "not run"
  std::string conclusion;
};

/// One stage of a kernel's compilation, held against the stage before.
struct StageResult {
  std::string kernel;
  std::string name;
  std::string result;  ///< As `bisect::Result` is spelt.
  std::string detail;
};

/// What a command found. See docs/report.md.
struct Report {
  Verdict verdict = Verdict::inconclusive;
  std::string summary;
  std::vector<Finding> findings;
  std::vector<Finding> notes;
  std::vector<Obstacle> obstacles;
  std::int64_t launches = 0;
  std::vector<ComparisonResult> comparisons;
  std::vector<std::string> assumptions;
  std::vector<Experiment> experiments;
  std::vector<Sighting> watched;
  std::optional<Replayed> replay;
  std::optional<Reduced> reduction;
  std::optional<Swept> sweep;
  std::optional<std::vector<DType>> chain;  ///< Of casts.
  std::vector<StageResult> stages;
  std::vector<Finding> suppressed;  ///< By a comment on their line.
  std::optional<Aligned> network;
};

inline std::int64_t mismatches_in(const Report& report) {
  std::int64_t sum = 0;
  for (const ComparisonResult& result : report.comparisons) sum += result.comparison.mismatches;
  return sum;
}

}  // namespace tileprobe
