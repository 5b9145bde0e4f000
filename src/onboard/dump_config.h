#pragma once

#include <string>
#include <vector>

namespace tileprobe::onboard {

/// What an acl.json asks to be dumped.
struct DumpConfig {
  std::string path;
  bool inputs = false;
  bool outputs = true;
  bool every_launch = false;         ///< `dump_op_switch`
  bool only_overflows = false;       ///< `dump_debug`
  std::vector<std::string> ignored;  ///< Keys that are valid, and change nothing here.
};

/// Refuses a key or a value that CANN does not know, by name.
DumpConfig read_dump_config(const std::string& file);

}  // namespace tileprobe::onboard
