#pragma once

#include <span>

#include "diagnose/retrial/rehearsal.h"

namespace tileprobe::retrial {

/// The likeliest parameter of a cube call that mends the failure if it alone is changed. Calls that the `observed`
/// findings mention are tried first.
std::optional<Finding> wrong_parameter(const cause::Failure& failure, const Rehearsal& rehearsal,
                                       std::span<const Finding> observed, std::int64_t trials);

}  // namespace tileprobe::retrial
