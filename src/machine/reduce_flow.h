#pragma once

#include "machine/lanes.h"
#include "machine/recorder.h"

namespace tileprobe {

struct FoldIds {
  flow::Ids values;
  flow::Ids places;  ///< Empty unless they were asked for.
};

/// One `reduce` event for a whole instruction, and one `rank` event for the winners' places, as `place_type`. A line is
/// a group of `group_lanes`, with the identity in the lanes that are not selected, since these keep their place in the
/// tree. `winners` is empty if no places are wanted.
FoldIds record_fold(Recorder& recorder, flow::Recipe recipe, const Lanes& lanes, std::int64_t group_lanes,
                    const Values& operand, const Values& results, std::span<const std::int64_t> winners,
                    DType place_type);

}  // namespace tileprobe
