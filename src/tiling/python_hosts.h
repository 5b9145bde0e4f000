#pragma once

#include <set>

#include "repair/syntax/program.h"

namespace tileprobe::tiling {

/// The Python statements that launch a compiled kernel, and those from which its numbers may come.
std::set<const repair::Statement*> python_behind_launches(const repair::Program& program);

/// Whether a call may put numbers into memory for a kernel, as `struct.pack` and `numpy.array` do.
bool packs_numbers(const repair::Expr& call);

}  // namespace tileprobe::tiling
