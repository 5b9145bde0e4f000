#pragma once

#include "driver/tasks/task_names.h"
#include "verify/staged_folder.h"

namespace tileprobe::driver {

/// Keeps the schedule of a run, whose times are estimates.
class Swimlane : public runtime::Observer {
 public:
  /// Later tasks are left out, and the trace says how many.
  static constexpr std::size_t kMostTasks = 200'000;

  explicit Swimlane(const TaskNames& names) : names_(names) {}

  [[nodiscard]] bool watches_steps() const override { return false; }
  void ended(const runtime::Task& task) override;

  /// merged_swimlane.json, tilefwk_L1_prof_data.json and dyn_topo.txt.
  void write(verify::StagedFolder& output) const;

  std::string obstacle;  ///< Why the run did not reach its end.

 private:
  [[nodiscard]] std::string chrome_trace() const;
  [[nodiscard]] std::string timings() const;
  [[nodiscard]] std::string topology() const;

  const TaskNames& names_;
  std::vector<runtime::Task> tasks_;
  std::int64_t left_out_ = 0;
};

}  // namespace tileprobe::driver
