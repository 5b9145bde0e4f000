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
  bool one_block = false;
  /// Each core counts as ordered after those that ran before it, so that no two race.
  bool cores_in_series = false;
  bool reverse_cores = false;
  /// A full barrier comes before every instruction, or before those of some lines.
  bool barriers_everywhere = false;
  std::vector<Location> barrier_lines;
  std::vector<Site> barriers;  ///< The sites on those lines.
  /// Where these lines put an integer into 8 or 16 bits, the type has 32. It holds for kernels that are compiled later.
  std::vector<Location> wide_lines;
  /// Reads that wait for another core's write: they order the two cores, and do not race.
  std::vector<Site> polls;
};

}  // namespace tileprobe
