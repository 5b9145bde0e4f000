#pragma once

#include <span>

#include "diagnose/retrial/rehearsal.h"

namespace tileprobe::retrial {

/// Whether any launch so far has made one.
bool has_cube_calls();

/// The likeliest parameter of a cube call that mends the failure if it alone is changed. Calls that the `leads`
/// mention are tried first, or alone.
std::optional<Finding> wrong_parameter(const cause::Failure& failure, const Rehearsal& rehearsal,
                                       std::span<const Finding> leads, bool only_leads, std::int64_t trials);

}  // namespace tileprobe::retrial
