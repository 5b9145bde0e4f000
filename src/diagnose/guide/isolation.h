#pragma once

#include <vector>

#include "diagnose/guide/reading.h"

// What it means that a test passes or fails with one thing changed. `first` is the run without the change.
namespace tileprobe::guide {

/// `covers_all` says whether the one block wrote as much as all of them had.
Reading read_one_block(const Report& first, const Report& again, bool covers_all);

Reading read_series(const Report& first, const Report& again);

/// The lines before which a barrier may cure a run's races between pipes.
std::vector<Location> barrier_candidates(const Report& first);

/// Whether a run with barriers has lost the races between pipes that the first had.
bool is_in_order(const Report& again);

/// `needed` are the lines whose barriers suffice, and of which none can go; empty if no such set was found.
Reading read_barriers(const Report& first, const Report& again, const std::vector<Location>& needed);

/// `draws` is how often the test asked for random numbers, which is where its inputs are replaced.
Reading read_inputs(const Report& first, std::int64_t draws, const Report& ones, const Report& ramp,
                    const Report& random);

/// For a failure that looks harmless: whether it stays with other random inputs.
Reading read_random_inputs(const Report& first, std::int64_t draws, const Report& random);

/// For Step::seeds and Step::schedules, whose runs have the inputs of the first.
Reading read_stability(Step step, const Report& first, const std::vector<Report>& others);

}  // namespace tileprobe::guide
