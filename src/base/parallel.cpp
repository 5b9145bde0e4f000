#include "base/parallel.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <charconv>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <memory>
#include <thread>

#include "base/error.h"

namespace tileprobe {
namespace {

constexpr std::int64_t kIndicesPerTurn = 8;         // Neighbours stay on one thread, which keeps its prefetcher busy.
constexpr int kMostDefaultThreads = 16;             // Memory is saturated by then.
constexpr std::chrono::microseconds kSpinTime{50};  // About what it costs to sleep and be woken.

/// A number that threads can wait on. Unlike std::atomic's `wait`, it has no state elsewhere for a fork to inherit.
class WatchedCount {
 public:
  std::atomic<int> value = 0;

  void wait_while(int unwanted) {
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (value == unwanted && std::chrono::steady_clock::now() < deadline) relax();
    while (value == unwanted) {
      ++sleepers_;
      syscall(SYS_futex, &value, FUTEX_WAIT_PRIVATE, unwanted, nullptr);
      --sleepers_;
    }
  }

  /// Call it after changing `value`.
  void wake(int threads) {
    if (sleepers_ > 0) syscall(SYS_futex, &value, FUTEX_WAKE_PRIVATE, threads);
  }

 private:
  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    asm volatile("yield");
#endif
  }

  std::atomic<int> sleepers_ = 0;
};

class SharedJob {
 public:
  SharedJob(std::int64_t count, std::int64_t turn, const std::function<void(std::int64_t)>& body)
      : count_(count), turn_(turn), body_(body) {}

  void work() noexcept {
    try {
      for (std::int64_t first = 0; (first = next_.fetch_add(turn_)) < count_;) {
        for (std::int64_t index = first; index < std::min(first + turn_, count_); ++index) body_(index);
      }
    } catch (...) {
      next_ = count_;
      if (!failed_.test_and_set()) failure_ = std::current_exception();
    }
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::int64_t count_, turn_;
  const std::function<void(std::int64_t)>& body_;
  std::atomic<std::int64_t> next_ = 0;
  std::atomic_flag failed_;
  std::exception_ptr failure_;
};

/// The caller offers seats at its job, and withdraws those that are still empty when the work has run out. So it waits
/// only for workers that have begun.
class ThreadPool {
 public:
  static ThreadPool& instance() {
    static constinit ThreadPool pool;
    static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] { pthread_atfork(nullptr, nullptr, [] { std::construct_at(&pool); }); });
    return pool;
  }

  int default_threads() {
    if (default_threads_ == 0) {
      cpu_set_t allowed;
      const bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
      default_threads_ = is_known ? std::min(CPU_COUNT(&allowed), kMostDefaultThreads) : 1;
    }
    return default_threads_;
  }

  void run(SharedJob& job, int helpers) noexcept {
    if (helpers < 1 || busy_.test_and_set()) return job.work();
    if (workers_ < helpers) grow_to(helpers);
    job_ = &job;
    std::fegetenv(&float_modes_);
    finished_.value = 0;
    seats_.value = helpers;
    seats_.wake(helpers);
    job.work();
    const int taken = helpers - seats_.value.exchange(0);
    for (int finished = 0; (finished = finished_.value) < taken;) finished_.wait_while(finished);
    busy_.clear();
  }

 private:
  /// Workers block the signals that are meant for the process, so that those still interrupt the program's own threads.
  void grow_to(int workers) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    try {
      for (; workers_ < workers; ++workers_) std::thread([this] { serve(); }).detach();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The system allows no more threads, so fewer do the work.
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  [[noreturn]] void serve() {
    for (;;) {
      seats_.wait_while(0);
      int seats = seats_.value;
      if (seats == 0 || !seats_.value.compare_exchange_weak(seats, seats - 1)) continue;
      std::fesetenv(&float_modes_);
      job_->work();
      ++finished_.value;
      finished_.wake(1);
    }
  }

  std::atomic<int> default_threads_ = 0;
  std::atomic_flag busy_;
  int workers_ = 0;
  SharedJob* job_ = nullptr;
  std::fenv_t float_modes_{};  // The caller's: if it flushes subnormals, all must, or bits would depend on the thread.
  alignas(64) WatchedCount seats_;
  alignas(64) WatchedCount finished_;
};

void share_out(std::int64_t count, std::int64_t turn, const std::function<void(std::int64_t)>& body) {
  SharedJob job(count, turn, body);
  const std::int64_t threads = std::clamp<std::int64_t>(count / turn, 1, thread_count());
  ThreadPool::instance().run(job, static_cast<int>(threads) - 1);
  job.rethrow_failure();
}

}  // namespace

int thread_count() {
  const char* variable = std::getenv("TILEPROBE_THREADS");
  if (variable == nullptr || *variable == '\0') return ThreadPool::instance().default_threads();
  const std::string_view text = variable;
  int limit = 0;
  if (std::from_chars(text.begin(), text.end(), limit).ptr != text.end() || limit < 1) {
    refuse("TILEPROBE_THREADS must be a whole number of 1 or more");
  }
  return limit;
}

void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& body) {
  share_out(count, kIndicesPerTurn, body);
}

void parallel_tasks(std::int64_t count, const std::function<void(std::int64_t)>& body) { share_out(count, 1, body); }

}  // namespace tileprobe
