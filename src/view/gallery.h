#pragma once

#include "compare/compare.h"
#include "view/data.h"

namespace tileprobe::view {

/// The picture that was kept of this comparison since `keep_pictures`; null if there is none.
Json kept_picture(const Comparison& comparison);

}  // namespace tileprobe::view
