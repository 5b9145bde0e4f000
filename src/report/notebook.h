#pragma once

#include "diagnose/result.h"

namespace tileprobe {

/// A piece of HTML for a notebook's cell. It has no script, and takes the page's own colours.
std::string to_notebook(const ComparisonResult& result);

}  // namespace tileprobe
