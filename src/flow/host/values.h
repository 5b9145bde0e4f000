#pragma once

// Values in their own type, which is several times quicker than the tape's fp64.

#include <cmath>

#include "flow/tape.h"
#include "numeric/same.h"

namespace tileprobe::flow::host {

/// The results of an event whose operands are on the tape.
Tensor computed(const Tape& tape, const Event& event);

/// The tape's own copy of these ids' values, if it has one in a piece with just the bits of the array.
std::shared_ptr<const void> stored_copy(const Tape& tape, const Ids& ids, const Tensor& array);

/// Whether all ids are known and have the array's values; after a cast, if one is given.
bool holds(const Tape& tape, const Ids& ids, const Tensor& array, const Recipe* cast = nullptr);

/// 0, 1, 2, ...
Shape all_axes(std::size_t rank);
/// The axes, from the longest stride to the shortest.
Shape in_memory_order(const Tensor& array);
/// The order that undoes another.
Shape inverse_of(const Shape& axes);

}  // namespace tileprobe::flow::host
