#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "diagnose/result.h"
#include "formats/read.h"

namespace tileprobe {

/// One comparison that the test made. The tensors are the test's own memory, not copies: their addresses tell which
/// kernel argument they are. Which of the two is the kernel's is worked out here, since tests swap them.
struct Observation {
  Tensor actual;
  Tensor golden;  ///< Already broadcast to the same shape.
  Tolerance tolerance;
  /// What the test's own call said. Absent for one that only gives a mask (`isclose`): the test's outcome decides.
  std::optional<bool> passed;
  std::optional<Location> location;
};

/// How the test ended.
struct TestOutcome {
  bool passed = true;
  std::string failure;  ///< "AssertionError: ...", "exit status 1"
  std::optional<Location> location;
  std::vector<Obstacle> obstacles;
};

/// Gathers what one run of a test shows, beside the launches that Device records, and concludes from it.
class Session {
 public:
  Session();
  ~Session();

  void observe(const Observation& observation);

  /// For a test that failed by a comparison of its own making: arrays among which its golden may be. Untyped memory
  /// is given as uint8. Does nothing if a failed comparison was observed, or if none of them is a likely golden.
  void seek_golden(const std::vector<NamedTensor>& candidates);

  /// `--golden OUTPUT=FILE`, after the test has ended. OUTPUT is a kernel parameter or a file that the test wrote.
  void compare_with_file(const std::string& output, const std::string& golden_file);

  /// May be called more than once; a call after a launch with findings keeps them safe from a crash of the host.
  [[nodiscard]] Report conclude(const TestOutcome& outcome);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tileprobe
