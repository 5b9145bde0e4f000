#pragma once

#include <functional>

#include "cause/failure.h"
#include "device/record.h"

namespace tileprobe::retrial {

/// Runs a changed launch on the inputs that a record holds: the bytes of each tensor afterwards. Empty if it fails.
using Run = std::function<std::vector<Snapshot>(const LaunchRecord&)>;

/// A failed comparison with the launches behind it, which can be run again with a change. The tape hands their results
/// on to later launches and through the test's own code, so the test itself need not run.
class Rehearsal {
 public:
  explicit Rehearsal(const cause::Failure& failure);

  /// In their order. Empty if there are too many, or one cannot be run again.
  [[nodiscard]] const std::vector<const LaunchRecord*>& launches() const { return launches_; }

  /// Whether every element matches, and those that were wrong come much closer.
  [[nodiscard]] bool passes_with(const Run& run) const;

 private:
  [[nodiscard]] const LaunchRecord* launch_of(const flow::Event& event) const;
  [[nodiscard]] double error_of(const std::vector<double>& actual) const;

  const cause::Failure& failure_;
  std::vector<const LaunchRecord*> launches_;
  flow::Ids needed_;
  Tolerance tolerance_;
  std::vector<double> golden_;
  double recorded_error_ = 0;
};

}  // namespace tileprobe::retrial
