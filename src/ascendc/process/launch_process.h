#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <span>

#include "ascendc/process/native_kernel.h"
#include "device/record.h"

namespace tileprobe {

/// One run of a launch, in a forked child. A kernel that crashes or spins takes only the child with it, and the
/// test's tensors stay as they were until the writes are received.
class LaunchProcess {
 public:
  enum class Purpose : std::uint8_t {
    first_run,
    probe,   ///< Again, silently, before the first run's writes are received.
    replay,  ///< Again, silently, from the record's snapshots.
    taping,  ///< As a probe, and onto the tape, with the habits that an earlier run showed.
  };

  LaunchProcess(const NativeKernel& kernel, const LaunchRecord& record, const Intervention& intervention,
                Purpose purpose, const Habits& habits = {});
  LaunchProcess(const LaunchProcess&) = delete;
  LaunchProcess& operator=(const LaunchProcess&) = delete;
  ~LaunchProcess();

  Trace receive_trace();

  /// What scalar code did, if the test is being recorded. It comes with the trace.
  [[nodiscard]] const Habits& habits() const { return habits_; }
  [[nodiscard]] const std::vector<ParameterUse>& parameters() const { return parameters_; }

  /// For `taping`, after the trace and in place of the writes.
  void receive_events(const Trace& trace, LaunchRecord& record);

  /// Copies what the kernel wrote into each tensor's target; a null target drops it.
  void receive_writes(const Trace& trace, std::span<std::byte* const> targets);

 private:
  void receive(void* data, std::size_t bytes);
  std::size_t read_some(void* data, std::size_t bytes);
  Trace trace_of_lost_child();

  const LaunchRecord& record_;
  Habits habits_;
  std::vector<ParameterUse> parameters_;
  pid_t child_ = -1;
  int channel_ = -1;
  std::vector<std::byte> buffer_;
  std::span<std::byte> buffered_;
};

}  // namespace tileprobe
