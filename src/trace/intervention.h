#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "trace/site.h"

namespace tileprobe {

/// What an experiment changes in a launch. Its sites are those of the run that it follows.
struct Intervention {
  /// The word that undefined memory holds, in place of the seed's poison.
  std::optional<std::uint32_t> garbage;
  /// If set, `garbage` goes only into what the scalar read at this site finds tainted.
  Site disturbed_read = kNoSite;
  /// Reductions leave out padding and other garbage.
  bool sound_reductions = false;
  /// This op leaves its work buffer as it was.
  Site spared_scratch = kNoSite;
  bool reverse_cores = false;
  /// Reads that wait for another core's write: they order the two cores, and do not race.
  std::vector<Site> polls;
};

}  // namespace tileprobe
