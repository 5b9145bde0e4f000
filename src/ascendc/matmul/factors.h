#pragma once

// From a Matmul's inputs to its sums.

#include "ascendc/matmul/object.h"

namespace tileprobe::matmul {

/// A vector core's requests run on a pipe that it does not have, so that only the library's own waits order them.
Pipe reading_pipe(const Core& core, const Source& source);

/// As SetOrgShape has it.
Grids original_grids(const Object& object);

/// A factor of so many rows and columns, as it is stored.
Grid grid_of(const Source& source, const abi::MatrixKind& kind, std::int64_t rows, std::int64_t columns);

/// A window of a source, row by row. int4 comes as int8.
Values read(Instruction& instruction, const Source& source, DType dtype, const Window& window);
/// The same by an instruction at the source's own site.
Values read(Core& core, const Source& source, DType dtype, const Window& window);

/// Copies a tensor in UB, which the kernel is then free to overwrite.
void keep(Core& core, Source& source, std::int64_t bytes);

/// Leaves the block's sums in the object.
void multiply_block(Instruction& instruction, Object& object, const Block& block, const Grids& grids,
                    bool adds_to_last);

}  // namespace tileprobe::matmul
