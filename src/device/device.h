#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/interval_map.h"
#include "device/launch.h"
#include "device/onlooker.h"
#include "device/snapshots.h"
#include "trace/finding.h"

namespace tileprobe {

struct LaunchTensor;

struct DeviceOptions {
  std::string soc;        ///< Empty for the default. An unknown one is refused.
  bool auto_sync = true;  ///< False overrides what a launch asks for.
  std::uint64_t seed = 0;
  double timeout = 0;         ///< Seconds from `configure` within which every launch must end; 0 for no limit.
  bool keep_history = false;  ///< Keep what a diagnosis needs.
  /// Called about ten times a second while a kernel runs. It may throw, which ends the launch (Ctrl-C).
  std::function<void()> poll;
};

struct LaunchResult {
  /// False if hardware would not have finished it (a crash, a deadlock), or if we could not (time, an unsupported
  /// call). What it wrote is committed all the same.
  bool completed = true;
  std::string why_not;
  /// Faults that the checks observed outright. What only the test's comparison can judge is left to the diagnosis.
  std::vector<Finding> findings;
};

/// The simulated NPU of this process.
class Device {
 public:
  static Device& instance();

  void configure(DeviceOptions options);
  [[nodiscard]] const DeviceOptions& options() const { return options_; }

  /// Holds for all later launches of native kernels. It names no site.
  void intervene(Intervention intervention) { intervention_ = std::move(intervention); }

  [[nodiscard]] const Intervention& intervention() const { return intervention_; }

  /// Runs the kernel, and commits what it wrote.
  LaunchResult launch(const Launch& launch);

  /// Makes a launch replayable, if history is kept. Its tensors must still be as they were passed.
  void keep_inputs(LaunchRecord& record);

  /// From now on every launch keeps its inputs, also where no diagnosis will need them.
  void keep_all_inputs() { keeps_all_inputs_ = true; }
  [[nodiscard]] bool keeps_all_inputs() const { return keeps_all_inputs_; }

  /// Fills fresh memory (`empty`, aclrtMalloc) with the seed's poison. What still holds it at a launch is unwritten.
  void poison(void* data, std::size_t bytes);

  /// What the host's own calls did wrong, or merely risky.
  void add_host_finding(Finding finding) { host_findings_.push_back(std::move(finding)); }
  void add_host_note(Finding note) { host_notes_.push_back(std::move(note)); }
  void add_assumption(const std::string& assumption);

  /// Whether a kernel has read or written this resident memory.
  [[nodiscard]] bool was_used(const GuardedMemory& memory) const;

  /// Every launch so far, oldest first, if `keep_history` is set. Only the latest keep their tensors.
  [[nodiscard]] const std::vector<std::shared_ptr<LaunchRecord>>& history() const { return history_; }
  [[nodiscard]] const std::vector<Finding>& host_findings() const { return host_findings_; }
  [[nodiscard]] const std::vector<Finding>& host_notes() const { return host_notes_; }
  [[nodiscard]] const std::vector<std::string>& assumptions() const { return assumptions_; }

  Onlooker& onlooker() { return onlooker_; }

  /// The time that a launch may still take, in seconds.
  [[nodiscard]] double seconds_left() const;

 private:
  std::shared_ptr<LaunchRecord> prepare(const Launch& launch);
  [[nodiscard]] Snapshot snapshot(const LaunchTensor& tensor);
  void remember(const std::shared_ptr<LaunchRecord>& record);

  DeviceOptions options_;
  Onlooker onlooker_;
  Intervention intervention_;
  bool keeps_all_inputs_ = false;
  std::chrono::steady_clock::time_point configured_at_ = std::chrono::steady_clock::now();
  IntervalMap<bool> poisoned_;  // By host address.
  std::map<const GuardedMemory*, std::weak_ptr<GuardedMemory>> used_;
  std::vector<std::shared_ptr<LaunchRecord>> history_;
  SnapshotShelf shelf_;
  std::size_t oldest_with_tensors_ = 0;
  std::size_t kept_bytes_ = 0;
  std::vector<std::string> assumptions_;
  std::vector<Finding> host_findings_;
  std::vector<Finding> host_notes_;
};

}  // namespace tileprobe
