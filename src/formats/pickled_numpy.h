#pragma once

#include "formats/elements.h"
#include "formats/pickle.h"

namespace tileprobe::formats {

bool is_numpy_array(const Pickled& object);

/// Nothing for an array of strings or dates. `source` holds the pickle's own bytes.
std::optional<Tensor> numpy_tensor(const Pickled& array, const Bytes& source, Copies& copies);

}  // namespace tileprobe::formats
