#pragma once

#include "network/steps.h"

namespace tileprobe::network {

/// The report on a network whose steps have all been measured.
Report conclude(Network& network, const CompareOptions& options);

}  // namespace tileprobe::network
