#pragma once

#include "driver/compilation.h"

namespace tileprobe::driver {

/// Adds the graph files of the passes with these names, or of all, to an output folder. The compilation must have kept
/// its stages.
void write_graph_files(const Compilation& compilation, const std::string& folder, std::vector<std::string> wanted);

}  // namespace tileprobe::driver
