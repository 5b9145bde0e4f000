#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "ascendc/host/allocations.h"
#include "ascendc/host/heap.h"
#include "ascendc/process/kernel.h"
#include "machine/core_mix.h"
#include "trace/call_stack.h"

namespace tileprobe {

/// What stands between `<<<` and `>>>`, until its kernel has been called.
struct Configuration {
  std::uint64_t blocks;
  CallStack stack;
  bool taken = false;
};

/// Answers the requests of tileprobe/operator/service.h, and may run the commands of `system`.
using Server = std::function<std::int64_t(const std::vector<std::string>& words)>;

using CapturedWork = std::vector<std::function<void()>>;

/// All that one run of a program has told the runtime.
struct Host {
  bool auto_sync = true;
  Server server;
  bool spoils_results = false;  ///< To learn whether the test would notice.
  std::uint64_t tiling_key = 0;
  std::optional<CoreMix> kernel_mode;  ///< What SetKernelMode asks for; empty for MIX_MODE.
  bool is_cpu_mode = false;

  std::vector<Kernel> kernels;  ///< For launches by name.
  Allocations allocations;
  Heap heap;
  std::vector<std::function<void()>> exit_handlers;
  std::list<CapturedWork> graphs;
  CapturedWork* capture = nullptr;  ///< The graph that takes what is queued on any stream.

  /// A stack for each thread, since the arguments of one launch may make another.
  std::map<std::thread::id, std::vector<Configuration>> configurations;
  bool device_failed = false;                 ///< A launch did not complete, so no other runs.
  std::string failed_launch;                  ///< Which, and why.
  std::optional<CallStack> unawaited_launch;  ///< The last one, if nothing has synchronised since.
  int last_error = 0;
  std::string last_error_text;

  std::set<std::pair<Cause, CallStack>> reported;
  std::recursive_mutex mutex;
};

/// That of the running program, or of the last.
Host& host();

/// Starts afresh, for the next program.
void reset_host();

/// A call of the runtime from the user's code. Such calls run one at a time.
class HostCall {
 public:
  /// `frame` is that of the function which the user's code called.
  HostCall(const char* name, const void* frame) : HostCall(name, stack_above(frame)) {}
  HostCall(const char* name, const CallStack& stack) : name(name), stack(stack), lock_(host().mutex) {}

  /// Each places the finding at this call, once however often a loop repeats it. `other` becomes its related line.
  void report(Finding finding, const CallStack& other = {}, std::string role = {}) const;
  void note(Finding finding, const CallStack& other = {}, std::string role = {}) const;

  /// Does the work of a call that queues it on a stream: now, or whenever the graph that captures it runs.
  int queue(std::function<int(const HostCall&)> work) const;

  /// Remembers an error for aclGetRecentErrMsg, and returns its code.
  int fail(int code, std::string_view why) const;

  const char* const name;
  const CallStack stack;

 private:
  [[nodiscard]] bool place(Finding& finding, const CallStack& other, std::string role) const;

  std::lock_guard<std::recursive_mutex> lock_;
};

}  // namespace tileprobe
