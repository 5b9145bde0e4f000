#include "base/parallel.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <latch>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

#include "base/error.h"
#include "base/threads.h"

namespace tileprobe {
namespace {

bool visits_each_once(decltype(parallel_for)* spread, std::int64_t count) {
  std::vector<std::atomic<int>> visits(count);
  spread(count, [&](std::int64_t index) { ++visits[index]; });
  return std::ranges::all_of(visits, [](const auto& times) { return times == 1; });
}

/// Returns only if `threads` of them run `body` at one time.
void meet(int threads, const std::function<void()>& body = [] {}) {
  std::latch all(threads);
  parallel_tasks(threads, [&](std::int64_t) {
    all.arrive_and_wait();
    body();
  });
}

TEST(Parallel, VisitsEachIndexOnce) {
  for (const int threads : {1, 5, 2}) {
    const WithThreads scope(threads);
    EXPECT_EQ(thread_count(), threads);
    for (std::int64_t count = 0; count < 300; ++count) {
      EXPECT_TRUE(visits_each_once(parallel_for, count));
      EXPECT_TRUE(visits_each_once(parallel_tasks, count));
    }
  }
}

TEST(Parallel, ANestedCallStaysOnItsThread) {
  const WithThreads scope(3);
  meet(3, [] {
    const auto outer = std::this_thread::get_id();
    parallel_tasks(20, [&](std::int64_t) { EXPECT_EQ(std::this_thread::get_id(), outer); });
  });
}

TEST(Parallel, TakesSeveralCallersAtOnce) {
  const WithThreads scope(3);
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([] {
      for (int round = 0; round < 500; ++round) EXPECT_TRUE(visits_each_once(parallel_tasks, 40));
    });
  }
}

TEST(Parallel, PassesOnAnExceptionAndWorksAfterwards) {
  const WithThreads scope(3);
  EXPECT_THROW(meet(3, [] { refuse("no"); }), InputError);
  EXPECT_TRUE(visits_each_once(parallel_tasks, 100));
}

TEST(Parallel, WorkersTakeOnTheCallersFloatModes) {
  const WithThreads scope(3);
  meet(3);
  std::fesetround(FE_UPWARD);
  meet(3, [] { EXPECT_EQ(std::fegetround(), FE_UPWARD); });
  std::fesetround(FE_TONEAREST);
}

TEST(Parallel, AChildThatIsForkedDuringAJobGetsWorkersOfItsOwn) {
  const WithThreads scope(3);
  std::latch begun(3), forked(1);
  const std::jthread caller([&] {
    meet(3, [&] {
      begun.count_down();
      forked.wait();
    });
  });
  begun.wait();
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    meet(3);
    _exit(0);
  }
  forked.count_down();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Parallel, RefusesABadThreadCount) {
  const WithThreads scope(0);
  EXPECT_THROW(parallel_for(1, [](std::int64_t) {}), InputError);
}

}  // namespace
}  // namespace tileprobe
