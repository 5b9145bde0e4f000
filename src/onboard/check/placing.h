#pragma once

#include "onboard/check/arguments.h"
#include "onboard/check/probes.h"
#include "onboard/check/tiles.h"

namespace tileprobe::onboard {

/// A launch that is run on the device's inputs, with each reading in its place on the tape.
class Placing {
 public:
  Placing(const LaunchRecord& record, std::span<const Snapshot> before);

  /// How well some readings fit this launch: 0 if they cannot be of it, and most if they have the test's inputs.
  [[nodiscard]] int fit_of(const Readings& candidates, Scope scope) const;

  void place(Readings dumped, Scope scope, const Occurrences& earlier);

  std::optional<Rerun> rerun;
  std::optional<Tiles> tiles;
  Readings readings;
  Occurrences occurrences;
  Change change;             ///< From the test's inputs, if the device's were fed.
  Ranges unknown;            ///< The ids of inputs that may have differed too, and were not dumped.
  bool knows_inputs = true;  ///< False if the dumps hold none, or do not tell which is which.

 private:
  void feed(const Feed& inputs, Scope scope);
  [[nodiscard]] double share_of_outputs() const;

  const LaunchRecord& record_;
  std::span<const Snapshot> before_;
  bool is_fed_ = false;
};

}  // namespace tileprobe::onboard
