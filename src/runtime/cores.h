#pragma once

#include "runtime/job.h"

namespace tileprobe::runtime {

/// Executes tasks on the bytes of the chip. They run one at a time and leave nothing there for another, so one set of
/// memories stands for those of every core.
class Cores {
 public:
  Cores(ir::State& state, const Options& options);

  void execute(Job& job);
  /// Only tells the observers of it.
  void pass_over(const Job& job) const;

 private:
  void execute(const Command& command, Job& job);
  void load(ir::Value tile, const Place& place, const std::optional<Box>& window);
  void store(ir::Value tile, const Place& place);
  void record_touched(ir::Step& step, std::size_t node, Job& job);
  [[nodiscard]] std::byte* start_of(const Place& place) const;

  ir::State& state_;
  const Options& options_;
  bool shows_steps_;
  std::array<Tensor, kSpaceCount> memories_;
};

}  // namespace tileprobe::runtime
