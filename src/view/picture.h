#pragma once

#include "diagnose/spectator.h"
#include "view/data.h"

namespace tileprobe::view {

/// The error of a failed comparison in at most `cells` cells, each with its count of wrong elements and its worst
/// element; the first wrong elements one by one; a histogram in ULP; and who wrote what.
Json picture_of(const Spectacle& seen, std::int64_t cells);

}  // namespace tileprobe::view
