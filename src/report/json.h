#pragma once

#include <string>
#include <string_view>

#include "diagnose/result.h"
#include "report/paths.h"

namespace tileprobe {

/// The report as docs/report.md describes it. Files under `folder` are written relative to it.
std::string to_json(const Report& report, const std::string& folder = working_folder());

/// One entry of `comparisons`.
std::string to_json(const ComparisonResult& result);

/// Relative files are taken to lie under `folder`. Refuses what is not a report, and a newer schema than ours.
Report report_from_json(std::string_view text, const std::string& folder = working_folder());

}  // namespace tileprobe
