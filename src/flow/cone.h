#pragma once

#include "flow/tape.h"

namespace tileprobe::flow {

/// The known ids of a list, as a set.
Ranges set_of(const Ids& ids);

/// The elements and all that they are made from, as a set of ids. It goes no further back than an event that `stops`.
Ranges cone_of(const Tape& tape, const Ranges& elements, const std::function<bool(const Event&)>& stops = {});

/// Marks, by event, all that the marked ones are made from.
std::vector<bool> with_ancestors(const Tape& tape, std::vector<bool> marked);
std::vector<bool> events_behind(const Tape& tape, const Ids& ids);

/// A tape of its own with little more than the cone of some elements, on which experiments cost next to nothing. Its
/// events keep their recipes, places and roles, but only whole lines that are needed.
class Excerpt {
 public:
  Excerpt(const Tape& whole, const Ranges& elements);

  Tape tape;

  /// An id of the whole tape as one of the excerpt, or unknown; and the other way round.
  [[nodiscard]] Id inner(Id outer) const;
  [[nodiscard]] Ids inner(const Ids& outer) const;
  [[nodiscard]] Id outer(Id inner) const { return outer_ids_.at(inner - 1); }

 private:
  Ranges kept_;
  std::vector<Id> firsts_;  // The inner id of each range.
  Ids outer_ids_;
};

}  // namespace tileprobe::flow
