#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "diagnose/guide/likeness.h"
#include "diagnose/guide/reading.h"

// Where failure begins: what parts the sizes and types that fail from those that pass.
namespace tileprobe::guide {

/// A run with one name of the test set to one value, which is given as source text.
struct Varied {
  std::string value;
  Likeness outcome = Likeness::different;
};

/// Experiment D. `original` is the test's own value, or empty if that is not known.
Reading read_sizes(const Report& first, const std::string& name, const std::string& original,
                   const std::vector<Varied>& runs);

/// One case of a suite.
struct Case {
  std::vector<std::pair<std::string, std::string>> traits;  ///< ("rows", "64"), ("dtype", "float16")
  bool failed = false;
};

/// The cases of a test that loops: comparisons at the line of the first that fails, by their shapes and types.
std::vector<Case> cases_in(const Report& report);

/// Absent unless there are several cases, of which some fail.
std::optional<Reading> read_suite(const std::vector<Case>& cases);

}  // namespace tileprobe::guide
