#pragma once

#include "cause/logic/study.h"

namespace tileprobe::cause::logic {

/// The constant with which an edit mends the samples, starting from the edit's own. It is one of `known` or a round
/// number, where such a one does as well.
std::optional<double> solve(Study& study, Edit edit, std::span<const double> known);

}  // namespace tileprobe::cause::logic
