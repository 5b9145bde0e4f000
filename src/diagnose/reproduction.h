#pragma once

// What `replay`, `reduce` and `sweep` add to a report. See docs/reproducing.md.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tileprobe {

struct Replayed {
  struct Output {
    std::string name;
    std::string saved_hash;  ///< Empty if the saved launch did not write it.
    std::string hash;        ///< Likewise for this run.
  };

  std::string kernel;
  std::optional<bool> same_bits;  ///< Absent if either run was stopped by the clock.
  std::vector<Output> outputs;
};

struct Reduced {
  struct Change {
    std::string name;
    std::int64_t before = 0;
    std::int64_t after = 0;
  };

  std::vector<Change> changes;  ///< Of the test's names, or of a bundle's cores and loops.
  std::vector<Change> extent;   ///< Of what a run does.
  std::string command;          ///< Runs what was written.
  std::string bundle;
  bool is_verified = false;  ///< What was written has been run, and fails in the same way.
  std::string cut_bundle;    ///< Of the graph up to the faulty op.
  std::string cut;           ///< A sentence about that.
};

struct Swept {
  struct Run {
    std::string value;
    std::string why;     ///< "a tile + 1"
    std::string result;  ///< "passes", "acceptable", "fails", "invalid", "not run"
    std::string detail;
  };
  /// One thing that was varied, with all else as the test has it.
  struct Axis {
    std::string name;
    std::vector<Run> runs;
    std::optional<std::int64_t> begins;  ///< The smallest size that fails.
    std::string in_common;               ///< A sentence.
  };

  std::vector<Axis> axes;
  std::string diagnosed;  ///< The run that the rest of the report is about: "N = 33".
};

}  // namespace tileprobe
