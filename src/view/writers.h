#pragma once

#include "diagnose/output_map.h"
#include "view/data.h"

namespace tileprobe::view {

/// Who wrote the `count` elements of a compared array, in the order of writing:
///
///     {"tiles": [[core or -1, caption, file, line]], "strips": [[tile, begin, length, stride, rows]], "texts"}
///
/// Captions and files are places in "texts". Past `most_strips` it is null, since a part of the list could name a
/// writer that a later one replaced.
Json writers_of(const OutputMap& map, std::int64_t count, std::int64_t most_strips);

}  // namespace tileprobe::view
