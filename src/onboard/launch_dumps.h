#pragma once

#include <string>

namespace tileprobe::onboard {

/// From now on each launch writes an operator dump, as this acl.json asks. A rerun only checks the file.
void start_dumping(const std::string& config_file, bool is_rerun);
void stop_dumping();

}  // namespace tileprobe::onboard
