#pragma once

#include "diagnose/result.h"

namespace tileprobe {

/// SARIF 2.1.0. Files under `folder` are written relative to it.
std::string to_sarif(const Report& report, const std::string& folder, std::string_view version);

}  // namespace tileprobe
