#pragma once

#include <string>

#include "diagnose/result.h"

namespace tileprobe {

/// The report as a document: the problem, the root cause, the fix, its verification and the lessons. Files under
/// `folder` are named relative to it. Nothing in the user's text becomes markup.
std::string to_markdown(const Report& report, const std::string& folder);

}  // namespace tileprobe
