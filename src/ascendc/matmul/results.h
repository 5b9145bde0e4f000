#pragma once

// From a Matmul's sums to memory.

#include "ascendc/matmul/object.h"

namespace tileprobe::matmul {

struct Target : Place {
  std::optional<Op> atomic;
};

Place place_of(const abi::MatrixPlace& place);
Target target_of(const Core& core, const abi::MatmulOutput& output);

/// FIX writes GM and L1, M writes L0C, and results reach UB by a copy from GM.
Pipe writing_pipe(const Place& place);

/// C, if it had so many rows and columns.
Grid result_grid(const Object& object, std::int64_t rows, std::int64_t columns);
/// As SetOrgShape has it.
Grid original_result_grid(const Object& object, const Place& place);

/// A block as a matrix of its own, from an element on.
Window window_of_its_own(const Object& object, const Block& block, std::int64_t first = 0);

/// The object's sums in the type of C. They stay, for more to be added.
Values results_of(Instruction& instruction, const Object& object);

void write(Instruction& instruction, const Target& target, const Window& window, Values values);

/// For an instruction that cannot run.
void skip(Instruction& instruction, const Place& target);

}  // namespace tileprobe::matmul
