#pragma once

// A comparison as numbered jobs, which may run in any batches on any machines that share the file system.

#include <memory>
#include <string>
#include <string_view>

#include "diagnose/compare_files.h"

namespace tileprobe::network {

class Plan {
 public:
  Plan() = default;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  virtual ~Plan() = default;

  [[nodiscard]] virtual std::int64_t size() const = 0;
  /// The same wherever the same files are seen.
  [[nodiscard]] virtual std::uint64_t fingerprint() const = 0;

  /// Runs the jobs in [begin, end) on this machine's threads, and keeps their results.
  void run(std::int64_t begin, std::int64_t end);
  /// Gives those results away, for `take` on a plan with the same fingerprint.
  [[nodiscard]] std::string give(std::int64_t begin, std::int64_t end);
  void take(std::int64_t begin, std::int64_t end, std::string_view results);

  /// Once, when it has every job's result.
  virtual Report conclude() = 0;

 private:
  virtual void run_job(std::int64_t job) = 0;
  virtual std::string give_result(std::int64_t job) = 0;
  virtual void take_result(std::int64_t job, std::string_view result) = 0;
};

/// Dumps of whole networks have a job for each operator, and folders of tensor files one for each pair. Anything else
/// is one job.
std::unique_ptr<Plan> plan_comparison(const std::string& actual, const std::string& golden,
                                      const CompareOptions& options);

}  // namespace tileprobe::network
