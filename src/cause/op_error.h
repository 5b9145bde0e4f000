#pragma once

#include <optional>
#include <string>

#include "trace/finding.h"

namespace tileprobe::cause {

/// How far the results of one op of the source are from what fp64 gives for them.
struct OpError {
  std::string call;
  std::optional<Location> location;
  double error = 0;  ///< The norm of the difference, over that of the exact values.
};

}  // namespace tileprobe::cause
