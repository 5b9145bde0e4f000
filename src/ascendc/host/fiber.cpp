#include "ascendc/host/fiber.h"

#include <cxxabi.h>
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <exception>
#include <utility>

#include "ascendc/process/watchdog.h"
#include "base/error.h"
#include "machine/guarded_memory.h"

namespace tileprobe {
namespace {

constexpr std::size_t kStackBytes = std::size_t{64} << 20;
constexpr int kSignalled = 128;
constexpr int kTimedOut = 124;

// A program that is to stop may hold a lock inside malloc or stdio. Ticks look for a moment when it is in its own
// code; after the last, it is taken to be asleep.
constexpr long kTickNanoseconds = 2'000'000;
constexpr int kPatientTicks = 150;
constexpr int kTick = SIGVTALRM;

constexpr std::array kHandledSignals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGINT, kTick};

struct Fiber {
  const std::function<int()>& program;
  const GuardedMemory stack{kStackBytes};
  const GuardedMemory signal_stack{kSignalStackBytes};
  const pid_t process = getpid();
  const pthread_t thread = pthread_self();
  ucontext_t ours{};
  ucontext_t theirs{};
  timer_t timer{};
  std::array<struct sigaction, NSIG> old_actions{};

  std::atomic<bool> inside = false;  ///< The thread is on the fiber.
  std::atomic<bool> interrupted = false;
  std::atomic<bool> ending_claimed = false;
  std::atomic<bool> ended = false;
  int ticks = 0;
  const std::function<void()>* work = nullptr;

  Ending ending;
  const char* signal_text = nullptr;  ///< Becomes the failure: a handler cannot make a string.
  std::exception_ptr error;
};

Fiber* fiber = nullptr;

bool on_fiber() { return pthread_equal(pthread_self(), fiber->thread) != 0 && fiber->inside; }

void start_ticks(double after_seconds) {
  double whole = 0;
  const double part = std::modf(std::min(after_seconds, 1e9), &whole);
  const itimerspec times{.it_interval = {0, kTickNanoseconds},
                         .it_value = {static_cast<time_t>(whole), std::max(1L, static_cast<long>(part * 1e9))}};
  timer_settime(fiber->timer, 0, &times, nullptr);
}

// The first thread to claim the ending gives it. Any other than the fiber's own sleeps for ever.
template <typename Record>
[[noreturn]] void leave(Record record) {
  if (!fiber->ending_claimed.exchange(true)) {
    record();
    fiber->ended = true;
  }
  if (on_fiber()) {
    fiber->inside = false;
    setcontext(&fiber->ours);
  }
  start_ticks(0);
  sigset_t all;
  sigfillset(&all);
  while (true) sigsuspend(&all);
}

[[noreturn]] void leave_by_signal(int status, const char* text, const void* context) {
  leave([&] {
    fiber->ending.status = status;
    fiber->ending.stack = stack_at_signal(context);
    fiber->signal_text = text;
  });
}

const char* describe_crash(const siginfo_t& signal) {
  if (signal.si_signo == SIGABRT) return "the host program aborted";
  if (signal.si_signo == SIGFPE) return "the host program divided an integer by zero";
  if (signal.si_signo == SIGILL || signal.si_signo == SIGTRAP) return "the host program ran into a trap";
  if (fiber->stack.claims(signal.si_addr)) return "the host program overflowed its stack";
  return "the host program crashed with a segmentation fault";
}

void on_tick(const void* context) {
  if (pthread_equal(pthread_self(), fiber->thread) == 0) {
    pthread_kill(fiber->thread, kTick);
  } else if (fiber->inside && (is_user_code(instruction_at_signal(context)) || ++fiber->ticks > kPatientTicks)) {
    if (fiber->interrupted) leave_by_signal(kSignalled + SIGINT, "the host program was interrupted", context);
    leave_by_signal(kTimedOut, "the host program ran out of time", context);
  }
}

void on_signal(int number, siginfo_t* signal, void* context) {
  const struct sigaction& old = fiber->old_actions[number];
  const bool in_our_code = pthread_equal(pthread_self(), fiber->thread) != 0 && !fiber->inside;
  if (program_is_running() && number == kTick) return on_tick(context);
  if (program_is_running() && number == SIGINT) {
    fiber->interrupted = true;
    start_ticks(0);
    return (old.sa_flags & SA_SIGINFO) != 0 ? old.sa_sigaction(number, signal, context) : old.sa_handler(number);
  }
  if (program_is_running() && !in_our_code) leave_by_signal(kSignalled + number, describe_crash(*signal), context);
  sigaction(number, &old, nullptr);
  raise(number);
}

// No handler lies above the fiber, so this is called with the thrower's frames still in place.
[[noreturn]] void on_terminate() {
  if (!program_is_running()) std::abort();
  std::string failure = "the host program called std::terminate";
  const CallStack stack = stack_through_libraries();
  if (const std::type_info* type = __cxxabiv1::__cxa_current_exception_type()) {
    char* name = __cxxabiv1::__cxa_demangle(type->name(), nullptr, nullptr, nullptr);
    failure = fmt::format("uncaught {}", name != nullptr ? name : type->name());
    std::free(name);
    try {
      throw;
    } catch (const std::exception& error) {
      failure += fmt::format(": {}", error.what());
    } catch (...) {  // Its type is all that can be said of it.
    }
    __cxxabiv1::__cxa_end_catch();  // The runtime began one, and would take the exception to be in hand for ever.
  }
  end_program({kSignalled + SIGABRT, failure, stack});
}

/// Owns the process's signals while a program runs.
class Handlers {
 public:
  explicit Handlers(Fiber& running) : old_terminate_(std::set_terminate(on_terminate)) {
    fiber = &running;
    sigevent tick{};
    tick.sigev_notify = SIGEV_SIGNAL;
    tick.sigev_signo = kTick;
    timer_create(CLOCK_MONOTONIC, &tick, &fiber->timer);
    const stack_t stack{.ss_sp = fiber->signal_stack.data(), .ss_size = kSignalStackBytes};
    sigaltstack(&stack, &old_stack_);
    struct sigaction action{};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    for (const int number : kHandledSignals) {
      struct sigaction& old = fiber->old_actions[number];
      sigaction(number, nullptr, &old);
      const bool handled = old.sa_handler != SIG_DFL && old.sa_handler != SIG_IGN;
      if (number != SIGINT || handled) sigaction(number, &action, nullptr);
    }
  }
  Handlers(const Handlers&) = delete;
  Handlers& operator=(const Handlers&) = delete;

  ~Handlers() {
    timer_delete(fiber->timer);
    signal(kTick, SIG_IGN);  // Drops one that is pending.
    for (const int number : kHandledSignals) sigaction(number, &fiber->old_actions[number], nullptr);
    sigaltstack(&old_stack_, nullptr);
    std::set_terminate(old_terminate_);
    fiber = nullptr;
  }

 private:
  std::terminate_handler old_terminate_;
  stack_t old_stack_{};
};

void fiber_main() {
  fiber->inside = true;
  const int status = fiber->program();
  if (!program_is_running()) {  // The program forked, and this is its child.
    std::fflush(nullptr);
    _exit(status);
  }
  end_program({.status = status});
}

}  // namespace

Ending run_on_fiber(const std::function<int()>& program, std::optional<double> timeout) {
  if (fiber != nullptr) refuse("a program is already running in this process");
  Fiber running{program};
  const Handlers handlers(running);
  getcontext(&fiber->theirs);
  fiber->theirs.uc_stack = {.ss_sp = fiber->stack.data(), .ss_size = kStackBytes};
  makecontext(&fiber->theirs, fiber_main, 0);
  if (timeout) start_ticks(*timeout);
  while (true) {
    swapcontext(&fiber->ours, &fiber->theirs);
    if (fiber->work == nullptr) break;
    (*std::exchange(fiber->work, nullptr))();
  }
  while (!fiber->ended) sched_yield();
  if (fiber->error) std::rethrow_exception(fiber->error);
  if (fiber->signal_text != nullptr) fiber->ending.failure = fiber->signal_text;
  return fiber->ending;
}

bool program_is_running() { return fiber != nullptr && fiber->process == getpid(); }

void end_program(Ending ending) {
  leave([&] { fiber->ending = std::move(ending); });
}

void off_fiber(const std::function<void()>& work) {
  if (!program_is_running()) return work();
  if (on_fiber()) {
    fiber->work = &work;
    fiber->inside = false;
    swapcontext(&fiber->theirs, &fiber->ours);
    fiber->inside = true;
    return;
  }
  std::exception_ptr error;
  try {
    return work();
  } catch (...) {
    error = std::current_exception();
  }
  leave([&] { fiber->error = error; });
}

}  // namespace tileprobe
