#pragma once

// The reports of the commands that read a device's dumps.

#include "diagnose/compare_tensors.h"
#include "dumps/commands/convert.h"
#include "dumps/parse/parse.h"
#include "formats/read.h"

namespace tileprobe {

/// `tileprobe dump parse`. It names the first task whose inputs agree with the verify data and whose output does not.
Report parse_report(const std::string& path, const dumps::ParseOptions& options);

/// `tileprobe dump convert`, from the outcomes of all its jobs. Refuses if there was no dump among them.
Report conversion_report(std::span<const dumps::ConvertOutcome> outcomes, const std::string& out);

/// `tileprobe compare` of .tdump files and a verify folder, which is `dump parse` without its files. For any other
/// sides it gives nothing.
std::optional<Report> check_tasks(const std::string& actual, const std::string& golden, const CompareOptions& options);

/// The comparisons, obstacles and assumptions of each pair of tensors, if a side is a dump; otherwise nothing.
std::optional<std::vector<Report>> compare_dumps(const std::string& actual, const std::string& golden,
                                                 const CompareOptions& options, const RawLayout& layout);

}  // namespace tileprobe
