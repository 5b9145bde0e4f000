#pragma once

#include <string>

#include "machine/machine.h"

namespace tileprobe {

/// As Machine::name_of, for a launch that has ended.
std::string name_of_core(const MachineOptions& options, std::uint32_t core);

}  // namespace tileprobe
