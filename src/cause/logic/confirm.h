#pragma once

#include "cause/logic/edit.h"

namespace tileprobe::cause::logic {

/// The positions that fail the test's comparison when the whole tape is computed under edits, other than those that
/// failed already and are not this failure's. It computes in the kernel's own types, or else in fp64.
Ranges wrong_after(const Failure& failure, const Program& program, std::span<const Edit> edits);

}  // namespace tileprobe::cause::logic
