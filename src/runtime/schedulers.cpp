#include "runtime/schedulers.h"

#include <queue>

#include "base/error.h"
#include "runtime/cost_model.h"

namespace tileprobe::runtime {
namespace {

template <typename T>
using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

/// Of vector cores, and then of cube cores.
template <typename T>
using ByKind = std::array<T, 2>;

struct Dispatcher {
  ByKind<LeastFirst<std::uint32_t>> idle;
  std::int64_t busy_until = 0;
};

}  // namespace

void Schedulers::run(std::span<Job> jobs, const std::function<void(Job&)>& execute) {
  now_ += kStitchCycles * std::ssize(jobs);
  std::array<Dispatcher, kSchedulers> dispatchers;
  for (std::uint32_t core = 0; core < chip_.vector_cores; ++core) dispatchers[core % kSchedulers].idle[0].push(core);
  for (std::uint32_t core = 0; core < chip_.cube_cores(); ++core) dispatchers[core % kSchedulers].idle[1].push(core);

  ByKind<LeastFirst<std::pair<std::uint64_t, std::int64_t>>> ready;  // By rank.
  LeastFirst<std::pair<std::int64_t, std::int64_t>> running;         // By end.
  const auto make_ready = [&](const Task& task) {
    ready[task.is_cube].emplace(is_seeded_ ? random_() : task.id, task.id);
  };
  for (const Job& job : jobs) {
    if (job.waits == 0) make_ready(job.task);
  }
  const auto kind_for = [&](const Dispatcher& dispatcher) {
    std::optional<std::size_t> best;
    for (std::size_t kind = 0; kind < ready.size(); ++kind) {
      if (!ready[kind].empty() && !dispatcher.idle[kind].empty() && (!best || ready[kind].top() < ready[*best].top()))
        best = kind;
    }
    return best;
  };

  for (std::size_t left = jobs.size(); left > 0;) {
    std::int64_t next = INT64_MAX;
    for (Dispatcher& dispatcher : dispatchers) {
      if (const auto kind = kind_for(dispatcher); kind && dispatcher.busy_until <= now_) {
        Job& job = jobs[ready[*kind].top().second];
        ready[*kind].pop();
        job.task.core = dispatcher.idle[*kind].top();
        dispatcher.idle[*kind].pop();
        job.task.start = dispatcher.busy_until = now_ + kDispatchCycles;
        job.task.end = job.task.start + job.routine->cycles;
        running.emplace(job.task.end, job.task.id);
        execute(job);
      }
      if (dispatcher.busy_until > now_) next = std::min(next, dispatcher.busy_until);
    }
    invariant(!running.empty(), "a task waits only for earlier ones");
    now_ = std::min(next, running.top().first);
    for (; !running.empty() && running.top().first <= now_; running.pop(), --left) {
      const Task& ended = jobs[running.top().second].task;
      dispatchers[ended.core % kSchedulers].idle[ended.is_cube].push(ended.core);
      for (const std::int64_t successor : ended.successors) {
        if (--jobs[successor].waits == 0) make_ready(jobs[successor].task);
      }
    }
  }
}

}  // namespace tileprobe::runtime
