#pragma once

#include <optional>
#include <string_view>

#include "diagnose/guide/reading.h"

// Whether the report of a recorded run may stand for the first run's.
namespace tileprobe::guide {

/// For a second run without any change. Absent if it failed as the first did.
std::optional<Reading> read_repeat(const Report& first, const Report& again);

/// The recorded report if that run failed as the first did. Otherwise the first, which then says so.
Report with_recording(Report first, Report recorded);

/// For a run that recorded only some cases of a suite: the first report with their causes. Absent if they settle
/// nothing: it takes a fault, or else the very failures of the first run, all of them.
std::optional<Report> with_recorded_cases(Report first, Report recorded);

/// Says that the search was ended early, by "Ctrl-C" or "--timeout".
Report stopped_by(Report report, std::string_view reason);

}  // namespace tileprobe::guide
