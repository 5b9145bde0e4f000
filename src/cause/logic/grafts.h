#pragma once

// A graft gives the tested side values of the reference at one place. If the wrong elements then come right, all that
// follows that place is right, and the graft tells which values were wanted there.

#include "cause/logic/study.h"

namespace tileprobe::cause::logic {

struct Graft {
  Mend mend;  ///< Its swaps name the wanted nodes.
  double misfit = kNoFit;
  bool is_at_load = false;
  bool is_at_root = false;  ///< The compared element itself, which proves nothing.
  std::size_t loads = 1;    ///< How many it feeds at once.
};

/// One use that a graft changes.
struct Witness {
  Sample* sample = nullptr;
  Swap swap;

  /// False if it wants zero or a bound, which may be found anywhere.
  [[nodiscard]] bool is_telling() const;
  [[nodiscard]] const Node& taken() const { return sample->tested.used(swap.use); }
  [[nodiscard]] const Node& wanted() const { return sample->reference.nodes[swap.wanted]; }
};

/// Those that mend every sample, the earliest first. The last is at the root.
std::vector<Graft> mending_grafts(Study& study);

/// Gives the loads that read what the reference does not the elements that are missing, whether or not that mends.
std::optional<Graft> graft_of_missing_data(Study& study);

Graft graft_at_root(Study& study);

/// The first and last changed use of some samples.
std::vector<Witness> witnesses_of(Study& study, const Graft& graft);

}  // namespace tileprobe::cause::logic
