#pragma once

#include "cause/logic/edit.h"

namespace tileprobe::cause::logic {

/// What some edits leave of a failure, on the whole tape.
struct Remainder {
  Ranges wrong;
  bool needs_fp64 = false;      ///< More would be wrong if the kernel rounded as it does.
  std::optional<Finding> cast;  ///< A second fault, without which nothing is wrong.
};

Remainder remainder_after(const Failure& failure, const Program& program, std::span<const Edit> edits);

}  // namespace tileprobe::cause::logic
