#pragma once

#include <vector>

#include "network/operators.h"

namespace tileprobe::network {

/// For each actual operator, its partner among the golden ones, or null.
std::vector<const Operator*> align(const Operators& actual, const Operators& golden);

/// Likewise for the inputs or the outputs of two partners. Partners have equal counts of elements.
std::vector<const Entry*> pair_tensors(const std::vector<const Entry*>& actual, const std::vector<const Entry*>& golden,
                                       bool is_same_type);

}  // namespace tileprobe::network
