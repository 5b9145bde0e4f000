#include "driver/tasks/launch_writers.h"

namespace tileprobe::driver {

LaunchWriters::LaunchWriters(const ir::Graph& graph, const Chip& chip, const LaunchFiles& files) {
  if (!files.swimlane && !files.operands) return;
  output_.emplace(files.folder);
  names_.emplace(graph, chip);
  if (files.swimlane) swimlane_.emplace(*names_);
  if (files.operands) dump_.emplace(*names_, *output_);
}

std::vector<runtime::Observer*> LaunchWriters::observers() {
  std::vector<runtime::Observer*> all;
  if (swimlane_) all.push_back(&*swimlane_);
  if (dump_) all.push_back(&*dump_);
  return all;
}

void LaunchWriters::commit() {
  if (dump_) dump_->require_written();
  if (swimlane_) swimlane_->write(*output_);
  if (output_) output_->commit();
}

}  // namespace tileprobe::driver
