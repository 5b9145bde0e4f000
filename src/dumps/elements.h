#pragma once

// The elements of an entry: where they lie, and what they amount to.

#include "base/file.h"
#include "dumps/catalog.h"

namespace tileprobe::dumps {

/// The bytes at this place of a file that has been listed. Refuses if the file has shrunk since.
Bytes map_range(const std::string& path, Range place);

/// Gives an entry, whose type, shape and `dumped` are set, the packed elements at `place` of the file. Refuses a place
/// that is too small for them; what is left over is padding.
void place_elements(Entry& entry, const std::string& path, Range place);

struct Measured {
  Statistics finite;
  std::int64_t zeros = 0;
  std::int64_t nans = 0;
  std::int64_t infinities = 0;
};

Measured measure(const Tensor& tensor);

}  // namespace tileprobe::dumps
