#pragma once

// The reports of the commands that read a device's dumps.

#include "diagnose/compare_files.h"
#include "dumps/commands/convert.h"
#include "dumps/parse/parse.h"

namespace tileprobe {

/// `tileprobe dump parse`. It names the first task whose inputs agree with the verify data and whose output does not.
Report parse_report(const std::string& path, const dumps::ParseOptions& options);

/// `tileprobe dump convert`, from the outcomes of all its jobs. Refuses if there was no dump among them.
Report conversion_report(std::span<const dumps::ConvertOutcome> outcomes, const std::string& out);

/// `tileprobe compare`, if a side is a dump; otherwise nothing.
std::optional<Report> compare_dumps(const std::string& actual, const std::string& golden,
                                    const CompareOptions& options);

}  // namespace tileprobe
