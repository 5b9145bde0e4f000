#pragma once

#include "device/record.h"
#include "diagnose/spectator.h"
#include "tiling/run.h"

namespace tileprobe::tiling {

/// What a launch is given. It has not run yet.
LaunchPrint print_of(const LaunchRecord& record);

/// Adds what came of it.
void complete(LaunchPrint& print, const LaunchRecord& record, const std::vector<Sample>& samples);

/// None unless the comparison has failed, and its array is a launch's tensor.
std::vector<Sample> samples_of(const Spectacle& compared);

std::uint64_t hash_of(const Tensor& tensor);

/// Whether two launches were given the same tensors, numbers, key and block count.
bool are_given_the_same(const LaunchPrint& one, const LaunchPrint& other);

/// Whether some data has another size, or is too large to be a tiling and has other contents.
bool have_other_data(const LaunchPrint& one, const LaunchPrint& other);

inline constexpr std::int64_t kLargestTiling = 1 << 16;

}  // namespace tileprobe::tiling
