#pragma once

// Traces a failure to the host's line that computed a wrong tiling. See docs/host-faults.md.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "diagnose/result.h"

namespace tileprobe::tiling {

/// One more run of the test.
struct Rerun {
  std::map<std::string, std::string> edits;  ///< New texts for source files.
  std::string plan;                          ///< For `begin`.
  double extra_seconds = 0;                  ///< What the plan and the compiler may add to the test's own time.
  bool is_whole = false;                     ///< Of a suite, one failing case is not enough.
};

struct Outcome {
  Report report;
  bool passed = false;
  std::string answer;  ///< From `end`; empty if the test did not come back.
};

struct Subject {
  std::vector<std::string> files;  ///< The user's sources, of the host and of the kernels.
  bool wants_patch = true;
  double seconds = 0;  ///< For the search.
  std::function<Outcome(const Rerun&)> run;
};

/// The report with the host's line in it, if an experiment shows that it belongs there.
std::optional<Report> trace_to_host(const Report& report, const Subject& subject);

/// Whether the report's first finding is one that `trace_to_host` placed.
bool blames_host(const Report& report);

// These run in the test's process: before the test, for each integer of its Python code, and after it.
void begin(const std::string& plan);
std::int64_t dial(int number, std::int64_t value);
std::string end();

}  // namespace tileprobe::tiling
