#pragma once

#include "bisect/bisect.h"

namespace tileprobe::bisect {

/// Makes an observer for one run of a graph, or null.
using Watch = std::function<std::unique_ptr<ir::Observer>(const ir::Graph&)>;

/// The interpreter, with the addresses of `occupy` and `inspect` honoured. Runs of one runner share their products.
/// `inputs` are those of `bisect`, and `watch` adds a check that looks at no product's numbers.
Runner tile_runner(std::span<const Tensor> inputs, Watch watch);

}  // namespace tileprobe::bisect
