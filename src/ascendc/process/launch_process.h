#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <span>

#include "ascendc/record.h"

namespace tileprobe {

/// One run of a launch, in a forked child. A kernel that crashes or spins takes only the child with it, and the
/// test's tensors stay as they were until the writes are received.
class LaunchProcess {
 public:
  enum class Purpose : std::uint8_t {
    first_run,
    probe,   ///< Again, silently, before the first run's writes are received.
    replay,  ///< Again, silently, from the record's snapshots.
  };

  LaunchProcess(const LaunchRecord& record, const Intervention& intervention, Purpose purpose);
  LaunchProcess(const LaunchProcess&) = delete;
  LaunchProcess& operator=(const LaunchProcess&) = delete;
  ~LaunchProcess();

  Trace receive_trace();

  /// Copies what the kernel wrote into each tensor's target; a null target drops it.
  void receive_writes(const Trace& trace, std::span<std::byte* const> targets);

 private:
  void receive(void* data, std::size_t bytes);
  std::size_t read_some(void* data, std::size_t bytes);
  Trace trace_of_lost_child();

  const LaunchRecord& record_;
  pid_t child_ = -1;
  int channel_ = -1;
  std::vector<std::byte> buffer_;
  std::span<std::byte> buffered_;
};

}  // namespace tileprobe
