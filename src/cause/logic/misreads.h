#pragma once

#include "cause/logic/grafts.h"

namespace tileprobe::cause::logic {

/// The load or operand that passed over the wanted values although they were there: the last that had them at hand.
std::optional<Explanation> misread(Study& study, std::span<const Graft> grafts);

/// One wrong access, with its indices in the tensor or tile.
struct Access {
  const Event* event = nullptr;
  std::int64_t used = 0;
  std::int64_t wanted = 0;
  std::int64_t lane = 0;  ///< How far it lies from where the access begins.
};

/// A `wrong-offset` or `integer-overflow` finding, with the rule that fits all the accesses.
Finding misplaced_access(const Program& program, const Event& tensor, std::span<const Access> accesses, bool writes);

}  // namespace tileprobe::cause::logic
