#pragma once

#include "flow/tape.h"
#include "review/sighting.h"

namespace tileprobe {

/// `--watch FILE:LINE`. The file is matched by the end of its path.
struct Watch {
  Location line;
  std::uint32_t core = 0;
  std::int64_t tile = 0;  ///< Which of the line's executions on that core, from 0.
};

/// What a watch sees among the events from `first_event` on.
std::vector<Sighting> sightings_of(const Watch& watch, const flow::Tape& tape, std::size_t first_event);

}  // namespace tileprobe
