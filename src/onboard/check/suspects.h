#pragma once

#include "onboard/check/tiles.h"
#include "onboard/check/walk.h"

namespace tileprobe::onboard {

/// A tensor that is wholly wrong looks like nothing, and so does a partial sum that only the vendor's compiler has. An
/// experiment tells them apart: the wrong one, put in its place, gives the wrong values that the device has later.
/// Accuses the first reading that explains reading `later` in this way, and gives the outcomes with it; or nothing.
std::optional<std::vector<Outcome>> accuse_earlier(const Rerun& rerun, Tiles& tiles, Readings& readings,
                                                   const std::vector<Outcome>& outcomes, std::size_t later,
                                                   const Ranges& unknown);

}  // namespace tileprobe::onboard
