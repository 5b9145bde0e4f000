#pragma once

#include <optional>
#include <string>
#include <vector>

#include "device/record.h"

namespace tileprobe {

/// What the checks saw in one launch, on the user's lines, with consequences listed under their cause.
std::vector<Finding> faults_of(const LaunchRecord& record);
std::vector<Finding> notes_of(const LaunchRecord& record);

/// Why we, not the kernel, could not finish a launch.
struct LaunchObstacle {
  std::string kind;
  std::string message;
  std::optional<Location> location;
};
std::optional<LaunchObstacle> obstacle_of(const LaunchRecord& record);

}  // namespace tileprobe
