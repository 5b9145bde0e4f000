#pragma once

// A share's shape is set at one line and used at others. These let a finding name the first.

#include "ascendc/matmul/object.h"

namespace tileprobe::matmul {

/// If a factor was read past its tensor although its share starts where a share should, the shape is to blame.
void suspect_tail(Instruction& instruction, const Object& object, const Source& factor, const Grid& grid,
                  const Values& read);

/// The same for a share of C that the instruction has written past its tensor.
void suspect_tail(Instruction& instruction, const Object& object, const Place& target);

/// Gives the store that has just written a share the extent that it would have had without its tail.
void log_uncut_share(Core& core, const Object& object, const Place& target);

}  // namespace tileprobe::matmul
