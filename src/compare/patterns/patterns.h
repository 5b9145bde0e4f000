#pragma once

#include <vector>

#include "compare/wrong_set.h"

namespace tileprobe {

/// What the wrong elements have in common, the most telling first; never empty. At least one element must be wrong.
///
/// A pattern is named only if it accounts for most of the wrong elements and luck would hardly give the same picture.
std::vector<Pattern> find_patterns(const WrongSet& wrong);

}  // namespace tileprobe
