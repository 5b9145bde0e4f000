#pragma once

#include "device/record.h"
#include "ir/taping/taper.h"

namespace tileprobe {

/// The part of the tape that lies between the arguments and the results of a graph's launch.
class GraphFlow {
 public:
  /// The record's arguments are on the tape already.
  explicit GraphFlow(LaunchRecord& record);

  ir::Observer& observer() { return taper_; }

  /// Sets the final ids of the tensors that the run wrote.
  void hand_back();

 private:
  LaunchRecord& record_;
  std::vector<Tensor> ids_;  // Of each of the record's tensors.
  ir::Taper taper_;
};

}  // namespace tileprobe
