#pragma once

#include "runtime/job.h"
#include "runtime/program.h"

namespace tileprobe::runtime {

/// The calls of some bodies and iterations, stitched into one graph of tasks.
class DeviceTask {
 public:
  DeviceTask(ir::State& state, const Options& options);

  /// Adds the next call of a body. It waits for what `after` names, and for any other task whose footprint meets its
  /// own. Where the compiled code should have seen to that, it is given a suspicion.
  void stitch(Task task, Body& body, std::uint32_t place);

  /// Whether a task must end before the control CPU may use this box of a tensor.
  [[nodiscard]] bool holds_up(ir::Value tensor, const Box& box, passes::Use use);

  /// Whether it is time to run it, before the next body.
  [[nodiscard]] bool is_full() const;
  /// Counts memory that stays taken until it has run.
  void hold(std::int64_t bytes) { bytes_held_ += bytes; }

  /// After a task has run: the hazards that its suspicions come to.
  [[nodiscard]] std::vector<Hazard> confirm(const Job& job) const;

  /// Starts the next one.
  void clear();

  std::vector<Job> jobs;

 private:
  Ledger::View* view_of(const Binding& tensor);
  Binding bind(ir::Value tensor);
  void wait_for(std::uint32_t earlier);
  void suspect(Suspicion suspicion);
  [[nodiscard]] bool names_same_tensor(const Suspicion& suspicion) const;
  [[nodiscard]] Hazard race(const Job& job, const Suspicion& suspicion) const;

  ir::State& state_;
  const Options& options_;
  std::vector<bool> is_constant_;  // By parameter's value: nothing writes its memory, under any name.
  Ledger ledger_;
  std::int64_t sequence_ = 0;
  std::int64_t bytes_held_ = 0;
  std::int64_t commands_ = 0;
};

}  // namespace tileprobe::runtime
