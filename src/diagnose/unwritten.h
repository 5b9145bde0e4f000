#pragma once

#include <optional>

#include "diagnose/evidence.h"

namespace tileprobe {

/// The wrong elements that this run never wrote.
Ranges unwritten_elements(const Compared& compared);

/// If wrong elements were never written: the store, the loop or the launch that stopped short of them.
std::optional<Finding> unwritten_in(const Compared& compared);

/// The same for an output that a failed test was not seen to compare. It is only a note, unless the kernel meant to
/// store those bytes, or the test's error is of the poison's size.
std::optional<Finding> unwritten_in(const Output& output, bool shows_poison);

}  // namespace tileprobe
