#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/read.h"

// Goldens that do not come from a comparison call of the test.
namespace tileprobe {

struct GoldenPair {
  Tensor actual;
  Tensor golden;
  std::string source;  ///< Where the golden was taken from.
};

/// The source of a golden that no variable holds, and that only a recorded run can see.
inline constexpr const char* kGoldenFromTape =
    "the test compares by hand, so the array that it holds against the kernel's was taken as the golden";

/// The candidate that is most like a kernel's output without being that output or one of its inputs.
std::optional<GoldenPair> likeliest_golden(const std::vector<NamedTensor>& candidates);

/// `output` is a kernel parameter, or a file that the test wrote.
GoldenPair golden_from_file(const std::string& output, const std::string& file);

}  // namespace tileprobe
