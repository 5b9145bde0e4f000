#pragma once

#include <vector>

#include "diagnose/evidence.h"
#include "diagnose/experiments.h"

// Garbage is legal until it reaches a result: unwritten bytes, padding, leftovers and overwritten data.
namespace tileprobe {

/// The garbage that reaches the compared elements, each confirmed by an experiment or by coinciding with the errors.
std::vector<Finding> garbage_in(Compared& compared, GarbageExperiments& experiments);

/// Undefined values in an output that no comparison was seen to cover. They are confirmed if the test failed and they
/// cannot be spare room; otherwise they are only notes.
std::vector<Finding> garbage_in(const Output& output, bool test_failed, GarbageExperiments& experiments);

}  // namespace tileprobe
