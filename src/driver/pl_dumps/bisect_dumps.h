#pragma once

#include "diagnose/result.h"
#include "driver/given_inputs.h"
#include "driver/pl_dumps/reader.h"

namespace tileprobe::driver {

/// `tileprobe bisect` on the passes_dump/ of the `pl` compiler. Empty if the folder has none.
std::optional<Report> bisect_pl_dumps(const std::string& folder, GivenInputs& given, const DumpReader& reader);

}  // namespace tileprobe::driver
