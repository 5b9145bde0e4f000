#pragma once

#include "repair/syntax/program.h"

namespace tileprobe::repair {

/// `text` in the place of `where`, which may be empty.
struct Change {
  Text where;
  std::string text;
};

using Changes = std::vector<Change>;

/// One repair that is worth a trial.
struct Candidate {
  Changes changes;               ///< The first is the one that matters; others may declare what it needs.
  double cost = 0;               ///< A repair that costs 1 more is about half as likely.
  Cause cause = Cause::formula;  ///< Of the fault, if this is what mends it.
};

/// The texts of the files that change; none if two changes overlap.
Texts apply(const Program& program, Changes changes);

}  // namespace tileprobe::repair
