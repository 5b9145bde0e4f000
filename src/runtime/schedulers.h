#pragma once

#include <random>

#include "runtime/job.h"

namespace tileprobe::runtime {

/// The three CPUs that share a device task. Each hands ready tasks to those of its cores that are idle.
class Schedulers {
 public:
  Schedulers(const Chip& chip, std::uint64_t seed) : chip_(chip), is_seeded_(seed != 0), random_(seed) {}

  /// Gives each job its core and its times, and executes it, in the order in which they start. Without a seed, the
  /// ready task that was stitched first goes first.
  void run(std::span<Job> jobs, const std::function<void(Job&)>& execute);

 private:
  Chip chip_;
  bool is_seeded_;
  std::mt19937_64 random_;
  std::int64_t now_ = 0;
};

}  // namespace tileprobe::runtime
