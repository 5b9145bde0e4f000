#pragma once

// With a `unitFlag` of 2 or 3, Mmad and Fixpipe take turns on each fractal of L0C by themselves. 3 ends a turn.

#include "ascendc/cube/cube_call.h"

namespace tileprobe {

/// For the instruction of either pipe that is about to touch these bytes, counted from the operand's address.
void take_turn(Instruction& instruction, const Local& sums, const Ranges& footprint, int unit_flag);

}  // namespace tileprobe
