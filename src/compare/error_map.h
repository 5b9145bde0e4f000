#pragma once

#include "compare/wrong_set.h"

namespace tileprobe {

/// The last extent that is more than 1.
std::int64_t row_length(const Shape& shape);

/// At most 16 rows of 64 cells, whose sides are powers of two so that they line up with tiles.
ErrorMap map_errors(const WrongSet& wrong);

}  // namespace tileprobe
