#pragma once

#include "driver/tasks/task_names.h"
#include "verify/staged_folder.h"

namespace tileprobe::driver {

/// Writes each box of GM that a task reads or writes as a .tdump file, in dump_tensor_TIME/device_0/ of `output`.
class TensorDump : public runtime::Observer {
 public:
  TensorDump(const TaskNames& names, verify::StagedFolder& output);

  void starting(const runtime::Task& task) override;
  void executed(const runtime::Task& task, ir::Step& step) override;

  void require_written() const;

 private:
  void write(const std::string& name, std::string_view content);

  const TaskNames& names_;
  verify::StagedFolder& output_;
  std::exception_ptr failure_;
  std::filesystem::path folder_;
  // Of the task that is running.
  std::unordered_map<ir::Value, ir::Value> tensors_;  // By the function's argument.
  int inputs_ = 0;
  int outputs_ = 0;
};

}  // namespace tileprobe::driver
