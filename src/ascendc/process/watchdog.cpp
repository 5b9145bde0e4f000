#include "ascendc/process/watchdog.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/time.h>

#include <chrono>
#include <csignal>
#include <cstring>

#include "ascendc/calls/call.h"

namespace tileprobe {
namespace {

constexpr int kTickMicroseconds = 50'000;
constexpr int kSampleMicroseconds = 700;
// A kernel that touches no new byte of GM or UB for this long is taken to hang. A long --timeout stretches it.
constexpr double kStallSeconds = 20;
constexpr double kStallsInTimeout = 15;
// Below this, a kernel that is merely slow could not be told from one that hangs.
constexpr double kShortestStallSeconds = 0.25;
constexpr std::uintptr_t kNullPageBytes = 1 << 16;

struct Watch {
  std::chrono::steady_clock::time_point start;
  double seconds_left = 0;
  double stall_limit = 0;
  std::uint64_t progress = 0;
  double last_progress = 0;
  double stalled_for = 0;
  bool has_expired = false;
  std::array<CallStack, 48> samples{};
  std::size_t sample_count = 0;
  std::uint32_t core = 0;
} watch;

void set_timer(int microseconds) {
  const itimerval timer{{0, microseconds}, {0, microseconds}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void on_tick(int /*signal*/, siginfo_t* /*info*/, void* context) {
  Machine& machine = *running.machine;
  if (!watch.has_expired) {
    const double now = std::chrono::duration<double>(std::chrono::steady_clock::now() - watch.start).count();
    if (machine.progress != watch.progress) watch.last_progress = now;
    watch.progress = machine.progress;
    watch.stalled_for = now - watch.last_progress;
    watch.has_expired = now >= watch.seconds_left || watch.stalled_for >= watch.stall_limit;
    if (watch.has_expired) set_timer(kSampleMicroseconds);
    return;
  }
  if (machine.core() == nullptr) return;
  if (watch.sample_count < watch.samples.size()) {
    watch.core = machine.core()->id;
    watch.samples[watch.sample_count++] = stack_at_signal(context);
    return;
  }
  running.must_stop = 1;
  if (running.in_simulator == 0) machine.scheduler.abandon_all();
}

Wording describe_crash(int signal, const siginfo_t& info, const Core& core) {
  if (signal == SIGFPE)
    return {.message = "the kernel divides an integer by zero", .label = "divides by zero", .fix = "guard the divisor"};
  if (signal == SIGABRT) return {.message = "the kernel aborts", .label = "fails an assertion, or calls abort"};
  if (signal == SIGILL || signal == SIGTRAP) {
    return {.message = "the kernel runs into a trap",
            .label = "traps",
            .fix = "check that every path of a function returns its value"};
  }
  // With SI_KERNEL the pointer was far outside the address space, and the CPU does not tell it.
  if (info.si_code != SI_KERNEL && reinterpret_cast<std::uintptr_t>(info.si_addr) < kNullPageBytes) {
    return {.message = "the kernel follows a null pointer",
            .label = "crashes",
            .fix = "check that the pointer is set, and that the test passes this argument"};
  }
  if (core.machine.scheduler.near_stack(info.si_addr)) {
    return {.message = "the kernel runs off its stack",
            .label = "crashes",
            .fix = "look for endless recursion, a huge local array, or an index out of bounds"};
  }
  return {.message = "the kernel touches memory that is not its own",
          .label = "crashes",
          .fix = "check this pointer and its offset"};
}

void on_crash(int signal, siginfo_t* info, void* context) {
  Machine& machine = *running.machine;
  Core* core = machine.core();
  static bool is_handling = false;
  if (core == nullptr || std::exchange(is_handling, true)) {
    std::signal(signal, SIG_DFL);
    raise(signal);
    return;
  }
  running.in_simulator = 1;
  const Site site = machine.trace.sites.intern(stack_at_signal(context), "the kernel");
  // After a stray access of its own, a core's crash is no news.
  const std::int32_t cause = core->stray_accesses > 0 ? machine.trace.faults.first_of(Family::memory) : -1;
  core->raise(check::kCrash, site, {}, [&] { return describe_crash(signal, *info, *core); }, cause);
  is_handling = false;
  core->stop();
}

void handle(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | (signal == SIGALRM ? 0 : SA_NODEFER);
  sigaddset(&action.sa_mask, SIGALRM);
  sigaction(signal, &action, nullptr);
}

}  // namespace

void start_watchdog(double seconds_left, double timeout) {
  watch.start = std::chrono::steady_clock::now();
  watch.seconds_left = seconds_left;
  watch.stall_limit = timeout > 0 ? std::max(kStallSeconds, timeout / kStallsInTimeout) : seconds_left;

  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  const stack_t stack{.ss_sp = new std::byte[kSignalStackBytes], .ss_size = kSignalStackBytes};
  sigaltstack(&stack, nullptr);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_DFL);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT}) handle(signal, on_crash);
  handle(SIGALRM, on_tick);
  set_timer(kTickMicroseconds);
}

void stop_watchdog(Machine& machine) {
  set_timer(0);
  if (running.must_stop == 0) return;
  const double elapsed = watch.last_progress + watch.stalled_for;
  const bool hangs =
      watch.stalled_for >= watch.stall_limit || watch.stalled_for >= std::max(elapsed / 2, kShortestStallSeconds);
  machine.end_as(hangs ? LaunchEnd::broken : LaunchEnd::out_of_time);
  if (!hangs) return;
  Trace& trace = machine.trace;
  for (const CallStack& sample : watch.samples) trace.samples.push_back(trace.sites.intern(sample, "the kernel"));
  trace.faults.raise(check::kHang, trace.samples.back(), {}, watch.core, [] {
    return Wording{
        .message = "the kernel seems not to end",
        .label = "was running when it was stopped",
        .seen = fmt::format("it was stopped after touching no new byte of GM or UB for {:.1f} s", watch.stalled_for),
        .fix =
            "check that the loop's variable moves, that its type can reach the bound, and that a flag which it polls "
            "is set; if the loop is merely long, run with --timeout 0"};
  });
}

}  // namespace tileprobe
