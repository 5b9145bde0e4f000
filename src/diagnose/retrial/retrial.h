#pragma once

#include <set>
#include <span>

#include "cause/failure.h"

// A check names what a mistake leads to, and the tape keeps shapes and indices as they were recorded. A retrial runs
// the launches again with one small change, and so finds the mistakes that neither can.
namespace tileprobe {

struct Conviction {
  Finding finding;
  std::set<std::int32_t> launches;  ///< Their accesses that went astray are its consequences.
};

/// Whether a check's finding may be the consequence of another operand, axis, offset or argument elsewhere.
bool may_be_consequence(const Finding& finding);

/// Which changes are worth a retrial.
enum class Doubt : std::uint8_t { none, axes, parameters, all };

/// How far a finding from the tape falls short of an edit that mends the failure.
Doubt doubt_left_by(const Finding& finding);

/// The likeliest change with which the whole comparison passes. `observed` holds what the checks found in it, and
/// `traced` what the tape did.
std::optional<Conviction> retry(const cause::Failure& failure, std::vector<Finding> observed,
                                std::span<const Finding> traced, Doubt doubt);

}  // namespace tileprobe
