#pragma once

#include "driver/kernel.h"
#include "driver/tasks/swimlane.h"
#include "driver/tasks/tensor_dump.h"

namespace tileprobe::driver {

/// The observers that leave the files of one launch. Without `commit`, none of them appears.
class LaunchWriters {
 public:
  LaunchWriters(const ir::Graph& graph, const Chip& chip, const LaunchFiles& files);

  [[nodiscard]] std::vector<runtime::Observer*> observers();
  /// Refuses if any file could not be written.
  void commit();

 private:
  std::optional<verify::StagedFolder> output_;
  std::optional<TaskNames> names_;
  std::optional<Swimlane> swimlane_;
  std::optional<TensorDump> dump_;
};

}  // namespace tileprobe::driver
