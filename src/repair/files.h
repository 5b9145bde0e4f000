#pragma once

#include "diagnose/result.h"
#include "repair/syntax/program.h"

namespace tileprobe::repair {

/// Adds the user's sources that a report names, and those beside them that they include, compile or import.
void read_sources(const Report& report, const std::string& target, Texts& texts);

}  // namespace tileprobe::repair
