#include "ir/run/shared_loop.h"

#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "base/parallel.h"

namespace tileprobe::ir {
namespace {

constexpr auto kBriefWait = std::chrono::milliseconds(1);

/// A write, with all that it takes from its iteration.
struct PendingWrite {
  const Node* node = nullptr;
  std::vector<Held> sources;
  std::vector<std::pair<Value, std::int64_t>> scalars;
};

struct Outcome {
  std::vector<PendingWrite> writes;
  Faults faults;
  std::exception_ptr refusal;
};

class SharedLoop {
 public:
  SharedLoop(const Node& loop, const Trips& trips, const LoopBorder& border, State& state)
      : loop_(loop), trips_(trips), border_(border), state_(state), scalars_(state.scalars) {
    for (const Value value : border.read) loans_.push_back(state.lend(value));
  }

  bool run() {
    parallel_tasks(thread_count(), [this](std::int64_t) {
      if (next_trip_ < trips_.count) work();
      if (std::this_thread::get_id() == caller_) stand_by();
    });
    if (interruption_) std::rethrow_exception(interruption_);
    if (refusal_) std::rethrow_exception(refusal_);
    if (stopped_) state_.run_out_of_time(loop_.site);
    return !stopped_;
  }

 private:
  /// Only the caller's thread may ask, since the question may reach Python.
  bool may_go_on() {
    const auto& ask = state_.options.may_go_on;
    try {
      if (std::this_thread::get_id() == caller_ && ask && !stopped_ && !ask()) stopped_ = true;
    } catch (...) {
      interruption_ = std::current_exception();
      stopped_ = true;
    }
    return !stopped_;
  }

  /// The caller stays, to end the others' iterations if they take too long.
  void stand_by() {
    const auto start = std::chrono::steady_clock::now();
    while (running_ > 0) {
      std::this_thread::yield();
      if (std::chrono::steady_clock::now() < start + kBriefWait) continue;
      may_go_on();
      std::this_thread::sleep_for(kBriefWait);
    }
  }

  void work() {
    const RunOptions options{.garbage = state_.options.garbage,
                             .tracks = false,
                             .may_go_on = [this] { return may_go_on(); },
                             .order = state_.options.order};
    State own(state_.graph, state_.usage, options);
    own.scalars = scalars_;
    for (std::size_t i = 0; i < loans_.size(); ++i) own.borrow(border_.read[i], loans_[i]);
    Outcome outcome;
    Walker walker(own,
                  [&](const Node& node) { return node.operation->writes_operand && postpone(node, own, outcome); });
    for (std::uint64_t trip = 0; !stopped_ && (trip = next_trip_++) < trips_.count;) {
      ++running_;
      try {
        if (!walker.run_iteration(loop_, trips_.index(trip))) stopped_ = true;
      } catch (...) {
        outcome.refusal = std::current_exception();
        next_trip_ = trips_.count;
      }
      --running_;
      outcome.faults = std::exchange(own.trace.faults, {});
      hand_in(trip, std::exchange(outcome, {}));
    }
  }

  bool postpone(const Node& node, State& own, Outcome& outcome) const {
    if (!std::ranges::binary_search(border_.written, node.operands.front())) return false;
    PendingWrite& write = outcome.writes.emplace_back(PendingWrite{&node});
    for (const Value source : std::span(node.operands).subspan(1)) write.sources.push_back(own.read(source));
    node.attributes.for_each_symbol([&](Value symbol) { write.scalars.emplace_back(symbol, own.scalars[symbol]); });
    return true;
  }

  /// Whoever finds the next outcome waiting, and nobody at it, commits it. The others go on with their work.
  void hand_in(std::uint64_t trip, Outcome outcome) {
    std::unique_lock lock(mutex_);
    waiting_.emplace(trip, std::move(outcome));
    if (std::exchange(is_committing_, true)) return;
    while (const auto next = waiting_.extract(next_commit_)) {
      lock.unlock();
      commit(next.mapped());
      lock.lock();
      ++next_commit_;
    }
    is_committing_ = false;
  }

  void commit(const Outcome& outcome) {
    if (refusal_) return;
    state_.trace.faults.absorb(outcome.faults);
    try {
      for (const PendingWrite& write : outcome.writes) commit(write);
      refusal_ = outcome.refusal;
    } catch (...) {
      refusal_ = std::current_exception();
    }
    if (refusal_) stopped_ = true;
  }

  void commit(const PendingWrite& write) {
    const auto sources = std::span(write.node->operands).subspan(1);
    const auto is_own = [&](Value source) { return !std::ranges::binary_search(border_.read, source); };
    for (const auto& [symbol, number] : write.scalars) state_.scalars[symbol] = number;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (is_own(sources[i])) state_.borrow(sources[i], {write.sources[i], sources[i]});
    }
    Step(state_, *write.node).execute();
    for (const Value source : sources) {
      if (is_own(source)) state_.release(source);
    }
  }

  const Node& loop_;
  const Trips& trips_;
  const LoopBorder& border_;
  State& state_;  // Touched only by whoever commits.
  const std::vector<std::int64_t> scalars_;
  std::vector<State::Cell> loans_;
  const std::thread::id caller_ = std::this_thread::get_id();
  std::atomic<std::uint64_t> next_trip_ = 0;
  std::atomic<bool> stopped_ = false;
  std::atomic<int> running_ = 0;
  std::exception_ptr refusal_;
  std::exception_ptr interruption_;

  std::mutex mutex_;
  std::map<std::uint64_t, Outcome> waiting_;
  std::uint64_t next_commit_ = 0;
  bool is_committing_ = false;
};

}  // namespace

bool are_worth_sharing(const Trips& trips) {
  constexpr std::uint64_t kEnoughForEach = 3;
  const std::uint64_t threads = thread_count();
  return threads > 1 && trips.count >= threads &&
         (trips.count % threads == 0 || trips.count > kEnoughForEach * threads);
}

bool is_apart(const LoopBorder& border, State& state) {
  return std::ranges::none_of(border.written, [&](Value target) {
    return std::ranges::any_of(border.read, [&](Value source) { return state.share_memory(source, target); });
  });
}

bool run_shared(const Node& loop, const Trips& trips, const LoopBorder& border, State& state) {
  return SharedLoop(loop, trips, border, state).run();
}

}  // namespace tileprobe::ir
