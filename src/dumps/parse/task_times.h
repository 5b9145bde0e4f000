#pragma once

#include "dumps/parse/parse.h"

namespace tileprobe::dumps {

/// A header's times of execution may be 0. This takes them from the tilefwk_L1_prof_data.json of the run's output
/// folder, if there is one.
void fill_task_times(Parsed& parsed);

}  // namespace tileprobe::dumps
