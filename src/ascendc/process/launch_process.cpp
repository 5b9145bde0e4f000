#include "ascendc/process/launch_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>

#include "ascendc/process/child.h"
#include "ascendc/process/launch_events.h"
#include "base/error.h"
#include "device/device.h"

namespace tileprobe {
namespace {

constexpr int kChannelBytes = 1 << 20;
constexpr std::size_t kBufferBytes = std::size_t{1} << 16;
constexpr int kPollMilliseconds = 100;
// The child stops itself at the deadline. This much later, it is taken to be past helping.
constexpr double kGraceSeconds = 5;

struct ChildLost {};

}  // namespace

LaunchProcess::LaunchProcess(const NativeKernel& kernel, const LaunchRecord& record, const Intervention& intervention,
                             Purpose purpose, const Habits& habits)
    : record_(record), buffer_(kBufferBytes) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) refuse("cannot start the kernel: {}", std::strerror(errno));
  fcntl(ends[0], F_SETPIPE_SZ, kChannelBytes);
  // What the host has printed comes before what the kernel prints, and is not printed again by the child.
  std::fflush(nullptr);
  const pid_t parent = getpid();
  child_ = fork();
  if (child_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    close(ends[0]);
    run_child(kernel, record, intervention, purpose, habits, ends[1]);
  }
  const int failure = errno;
  close(ends[1]);
  channel_ = ends[0];
  if (child_ < 0) {
    close(channel_);
    refuse("cannot start the kernel: {}", std::strerror(failure));
  }
}

LaunchProcess::~LaunchProcess() {
  close(channel_);
  if (child_ < 0) return;
  kill(child_, SIGKILL);
  while (waitpid(child_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::size_t LaunchProcess::read_some(void* data, std::size_t bytes) {
  const Device& device = Device::instance();
  for (pollfd channel{.fd = channel_, .events = POLLIN};;) {
    const bool is_ready = poll(&channel, 1, kPollMilliseconds) > 0;
    const ssize_t count = is_ready ? read(channel_, data, bytes) : -1;
    if (count > 0) return static_cast<std::size_t>(count);
    const bool has_ended = is_ready && (count == 0 || errno != EINTR);
    // Ctrl-C kills the child too, and must not be taken for a crash.
    if (device.options().poll) device.options().poll();
    if (has_ended || device.seconds_left() < -kGraceSeconds) throw ChildLost{};
  }
}

void LaunchProcess::receive(void* data, std::size_t bytes) {
  for (std::span rest(static_cast<std::byte*>(data), bytes); !rest.empty();) {
    if (buffered_.empty() && rest.size() >= kBufferBytes) {
      rest = rest.subspan(read_some(rest.data(), rest.size()));
      continue;
    }
    if (buffered_.empty()) buffered_ = std::span(buffer_).first(read_some(buffer_.data(), buffer_.size()));
    const std::size_t count = std::min(rest.size(), buffered_.size());
    std::memcpy(rest.data(), buffered_.data(), count);
    rest = rest.subspan(count);
    buffered_ = buffered_.subspan(count);
  }
}

Trace LaunchProcess::receive_trace() {
  try {
    Wire wire([this](void* data, std::size_t bytes) { receive(data, bytes); });
    std::string failure;
    wire(failure);
    if (!failure.empty()) refuse("cannot run `{}`: {}", record_.launch.kernel, failure);
    Trace trace;
    wire(trace, habits_, parameters_);
    return trace;
  } catch (const ChildLost&) {
    return trace_of_lost_child();
  }
}

void LaunchProcess::receive_events(const Trace& trace, LaunchRecord& record) {
  try {
    Wire wire([this](void* data, std::size_t bytes) { receive(data, bytes); });
    tileprobe::receive_events(wire, trace.sites, record);
  } catch (const ChildLost&) {
    refuse("`{}` was stopped from outside while it was recorded", record_.launch.kernel);
  }
}

Trace LaunchProcess::trace_of_lost_child() {
  const bool is_late = Device::instance().seconds_left() < -kGraceSeconds;
  if (is_late) kill(child_, SIGKILL);
  int status = 0;
  waitpid(std::exchange(child_, -1), &status, 0);
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (!is_late && (signal == SIGKILL || signal == SIGINT || signal == SIGTERM || signal == SIGPIPE)) {
    refuse("`{}` was stopped from outside ({}), perhaps for lack of memory", record_.launch.kernel, strsignal(signal));
  }
  Trace trace;
  trace.regions.resize(record_.tensors.size());
  trace.ending = is_late ? LaunchEnd::out_of_time : LaunchEnd::broken;
  if (is_late) return trace;
  trace.faults.raise(check::kCrash, kNoSite, {}, 0, [&] {
    return Wording{
        .message = fmt::format("`{}` ends its whole process ({})", record_.launch.kernel,
                               signal != 0 ? strsignal(signal) : fmt::format("exit status {}", WEXITSTATUS(status))),
        .label = "launches it",
        .fix = "look for a write through a pointer or into an array on the stack that goes out of bounds"};
  });
  return trace;
}

void LaunchProcess::receive_writes(const Trace& trace, std::span<std::byte* const> targets) {
  try {
    for (std::size_t region = 0; region < targets.size(); ++region) {
      for (const Range range : trace.regions[region].written) {
        std::vector<std::byte> dropped(targets[region] == nullptr ? range.size() : 0);
        receive(targets[region] != nullptr ? targets[region] + range.begin : dropped.data(), range.size());
      }
    }
  } catch (const ChildLost&) {
    refuse("`{}` was stopped from outside while its results were copied", record_.launch.kernel);
  }
}

}  // namespace tileprobe
