#pragma once

#include "cause/logic/study.h"

namespace tileprobe::cause::logic {

/// A number that is wrong wherever it is used: one that the launch passes, or that several lines share. Two that are
/// swapped count as one fault.
std::optional<Explanation> mistaken_number(Study& study);

}  // namespace tileprobe::cause::logic
