#pragma once

#include "diagnose/result.h"
#include "driver/given_inputs.h"

namespace tileprobe::driver {

/// `tileprobe bisect` on PyPTO's graph files, body by body. Empty if the folder has none.
std::optional<Report> bisect_graph_files(const std::string& folder, GivenInputs& given);

}  // namespace tileprobe::driver
