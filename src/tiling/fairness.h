#pragma once

// Many a change of the host makes a test pass and mends nothing: it changes the task, or spares the kernel its fault.

#include "tiling/slip.h"

namespace tileprobe::tiling {

/// Whether the kernels still get the same data and must give the same results, and only their tiling differs.
/// `compared` names the tensors that the test compares.
bool is_same_task(const Run& failing, const Run& changed, const Slip& slip, const std::set<std::string>& compared);

/// Whether the kernels still do all that they did: on several cores, in several turns, down each branch.
bool is_as_demanding(const Run& failing, const Run& changed, const Slip& slip);

/// Whether a run writes some bytes twice where the other does not.
bool repeats_work(const Run& run, const Run& other);

/// Whether it leaves out code of the kernel that both the others run.
bool skips_code(const Run& run, const Run& failing, const Run& mended);

/// Whether the kernel has no branch for its key, or takes its tensors for other types in that branch.
bool shows_wrong_key(const Run& failing, const Run& changed);

/// The first value that a dial had in one run and not in the other, and what it had there.
std::optional<std::pair<std::int64_t, std::int64_t>> first_difference(const Reading& one, const Reading& other);

}  // namespace tileprobe::tiling
