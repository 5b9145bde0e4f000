#pragma once

#include <string>

#include "diagnose/result.h"
#include "report/paths.h"

namespace tileprobe {

struct TextOptions {
  bool colour = false;
  std::size_t width = 100;                ///< Prose is wrapped to this many columns.
  std::string folder = working_folder();  ///< Files under it are named relative to it.
};

/// The report for a terminal. It quotes the source files as they are now.
std::string to_text(const Report& report, const TextOptions& options = {});

/// The error analysis of one comparison.
std::string to_text(const ComparisonResult& result, const TextOptions& options = {});

}  // namespace tileprobe
