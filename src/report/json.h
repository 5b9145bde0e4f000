#pragma once

#include <string>

#include "diagnose/result.h"

namespace tileprobe {

std::string to_json(const Report& report);

}  // namespace tileprobe
