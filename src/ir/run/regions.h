#pragma once

// A run thinks in boxes and marks, and a trace in bytes and taints.

#include "ir/run/interpreter.h"
#include "ir/run/marks.h"

namespace tileprobe::ir {

/// No memory if the argument is clean.
Tensor initial_marks(const Argument& argument, Marks& marks);

/// A write is recorded exactly, and a read by the range from its first byte to its last.
void record_access(RegionTrace& region, const Argument& argument, const Access& access);

/// The taint that the argument is left with, but for memory that is as unwritten as before.
void record_taint(RegionTrace& region, const Argument& argument, const Tensor& final_marks, Marks& marks);

}  // namespace tileprobe::ir
