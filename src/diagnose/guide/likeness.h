#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "diagnose/result.h"

// How a second run of a test stands to the first.
namespace tileprobe::guide {

enum class Likeness : std::uint8_t {
  passes,
  same,       ///< The first's leading fault at its line; or, where it has none, one of its comparisons fails again.
  different,  ///< It fails for another reason, which says nothing of the first.
};

/// Either both runs were recorded, or neither.
Likeness likeness(const Report& first, const Report& again);

/// Whether the same comparisons fail, by the same errors.
bool has_same_numbers(const Report& first, const Report& again);

/// Whether one of the report's comparisons fails in the same place, by the same errors.
bool has_comparison_like(const Report& report, const ComparisonResult& result);

bool has_finding(const Report& report, Cause cause);

std::vector<const ComparisonResult*> failed_comparisons(const Report& report);

/// How a run failed, as a clause: "12 of 64 elements of `y` differ".
std::string how_it_failed(const Report& report);

}  // namespace tileprobe::guide
