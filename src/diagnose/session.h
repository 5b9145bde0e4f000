#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "diagnose/result.h"
#include "formats/read.h"

namespace tileprobe {

class OutputMap;

/// One comparison that the test made. The tensors are the test's own memory, not copies: their addresses tell which
/// kernel argument they are. Which of the two is the kernel's is worked out here, since tests swap them.
struct Observation {
  Tensor actual;
  Tensor golden;  ///< Already broadcast to the same shape.
  Tolerance tolerance;
  /// What the test's own call said. Absent for one that only gives a mask (`isclose`): the test's outcome decides.
  std::optional<bool> passed;
  std::optional<Location> location;
  /// Its failure stands even if a looser comparison of the same output passes later.
  bool is_final = false;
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

  /// The listener hears of each comparison whose `actual` was found among the launches' tensors.
  using Listener = std::function<void(const Observation&, const OutputMap&, const Comparison&)>;
  void set_listener(Listener listener);

  /// Whether an edit of a graph has mended a comparison. If none has, another run of the same test may skip that
  /// search.
  [[nodiscard]] bool has_repaired() const;
  void skip_repairs();

  void observe(const Observation& observation);

  /// For a test that failed by a comparison of its own making: arrays among which its golden may be. Untyped memory
  /// is given as uint8. Does nothing if a failed comparison was observed, or if none of them is a likely golden.
  void seek_golden(const std::vector<NamedTensor>& candidates);

  /// `--golden OUTPUT=FILE`, after the test has ended. OUTPUT is a kernel parameter or a file that the test wrote.
  void compare_with_file(const std::string& output, const std::string& golden_file);

  /// Whether a comparison has failed in elements that the checks do not settle, so that a recorded run would say more.
  [[nodiscard]] bool needs_recording(const TestOutcome& outcome);

  /// If the test is being recorded, this is what looks for root causes.
  /// May be called more than once; a call after a launch with findings keeps them safe from a crash of the host.
  [[nodiscard]] Report conclude(const TestOutcome& outcome);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tileprobe
