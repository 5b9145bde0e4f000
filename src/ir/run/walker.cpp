#include "ir/run/walker.h"

#include <numeric>
#include <random>
#include <set>

#include "base/error.h"
#include "ir/run/shared_loop.h"
#include "ir/run/strands.h"

namespace tileprobe::ir {
namespace {

constexpr auto kPollInterval = std::chrono::milliseconds(50);

constexpr std::uint64_t kMostShuffled = 1 << 24;

Trips trips_in_order(const Step& loop) {
  const std::int64_t start = loop.integer("start"), stop = loop.integer("stop"), step = loop.integer("step");
  if (step == 0) {
    loop.state().trace.faults.raise(check::kZeroDivisor, loop.node().site, {}, 0, [] {
      return Wording{.message = "a loop has a step of zero", .label = "would never end"};
    });
  }
  if (step == 0 || (step > 0 ? start >= stop : start <= stop)) return {};
  const std::uint64_t distance = static_cast<std::uint64_t>(stop) - start, stride = step;
  return {start, step, (step > 0 ? (distance - 1) / stride : ~distance / -stride) + 1};
}

/// Whether it adds atomically to a tensor that it writes in no other way, so that its order shows only in rounding.
bool only_order_of_sums_is_open(const Node& loop, const LoopBorder& border) {
  std::set<Value> added, stored;
  walk(loop.blocks.front(), [&](const Node& node) {
    if (node.operation->writes_operand && std::ranges::binary_search(border.written, node.operands.front()))
      (node.attributes.has("atomic") && node.attributes.flag("atomic") ? added : stored).insert(node.operands.front());
  });
  return !added.empty() && std::ranges::none_of(added, [&](Value target) { return stored.contains(target); });
}

}  // namespace

Trips Walker::trips_of(const Node& loop) {
  Trips trips = trips_in_order(Step(state_, loop));
  if (!state_.options.order || !loop.attributes.has("unordered") || trips.count > kMostShuffled) return trips;
  const std::optional<LoopBorder>& border = border_of(loop);
  if (!border || !only_order_of_sums_is_open(loop, *border) || !is_apart(*border, state_)) return trips;
  trips.shuffled.resize(trips.count);
  std::iota(trips.shuffled.begin(), trips.shuffled.end(), 0);
  const std::int64_t launch = loop.attributes.has("launch") ? Step(state_, loop).integer("launch") : 0;
  std::mt19937_64 random((*state_.options.order << 32) + launch);  // `std::shuffle` differs between libraries.
  for (std::uint64_t left = trips.count; left > 1; --left)
    std::swap(trips.shuffled[left - 1], trips.shuffled[random() % left]);
  return trips;
}

bool Walker::has_trip(const Node& loop, const Trips& trips, std::uint64_t trip) {
  return trip < trips.count && (!loop.attributes.has("while") || Step(state_, loop).integer("while") != 0);
}

void Walker::enter(const Node& node) {
  Step step(state_, node);
  for (Observer* observer : state_.options.observers) observer->entered(step);
}

void Walker::leave(const Node& loop) {
  for (Observer* observer : state_.options.observers) observer->left(loop);
}

bool Walker::run_task(const Node& task) {
  state_.channels.clear();
  if (!task.results.empty()) state_.scalars[task.results.front()] = state_.numbered_tasks++;
  enter(task);
  if (!run(task.blocks.front())) return false;
  for (Observer* observer : state_.options.observers) observer->finished(task);
  return true;
}

bool Walker::run(const Block& block) {
  for (std::size_t next = 0; next < block.size();) {
    const std::size_t done = state_.is_watched() ? 0 : strips_.run(std::span(block).subspan(next));
    if (done == 0 && !run(block[next])) return false;
    for (const std::size_t end = next + std::max<std::size_t>(done, 1); next < end; ++next)
      state_.release_after(block[next]);
  }
  return true;
}

bool Walker::run(const Node& node) {
  if (takes_over_ && node.blocks.empty() && takes_over_(node)) return true;
  if (node.operation->run != nullptr) {
    execute(node);
    return true;
  }
  if (node.is("loop")) return run_loop(node);
  if (node.is("call")) return run_call(node);
  if (node.is("task")) return run_task(node);
  if (node.is("together")) return run_together(node, *this, state_);
  if (node.is("strand")) enter(node);
  if (node.is("function") || node.is("argument")) return true;
  return run(node.blocks[node.is("if") && Step(state_, node).integer("condition") == 0 ? 1 : 0]);
}

bool Walker::run_call(const Node& call) {
  const Block& body = state_.usage.callee(call).blocks.front();
  const Shape scalars = Step(state_, call).integers("scalars");
  for (const Node& node : arguments_of(body)) {
    const Value argument = node.results.front();
    const std::int64_t index = node.attributes.integer("index");
    if (state_.graph.type(argument).is_scalar) {
      state_.scalars[argument] = scalars[index];
    } else {
      state_.share(argument, call.operands[index]);
    }
  }
  for (Observer* observer : state_.options.observers) observer->calling(call);
  return may_go_on(call) && run(body);
}

void Walker::execute(const Node& node) {
  Step step(state_, node);
  step.execute();
  for (Observer* observer : state_.options.observers) observer->executed(step);
}

const std::optional<LoopBorder>& Walker::border_of(const Node& loop) {
  const auto [known, is_new] = borders_.try_emplace(&loop);
  if (is_new) known->second = border_of_independent(loop, state_.graph, state_.usage);
  return known->second;
}

bool Walker::run_loop(const Node& loop) {
  const Trips trips = trips_of(loop);
  if (!takes_over_ && !state_.is_watched() && are_worth_sharing(trips)) {
    const std::optional<LoopBorder>& border = border_of(loop);
    if (border && is_apart(*border, state_)) return run_shared(loop, trips, *border, state_);
  }
  for (std::uint64_t trip = 0; has_trip(loop, trips, trip); ++trip) {
    if (!run_iteration(loop, trips.index(trip))) return false;
  }
  leave(loop);
  return true;
}

bool Walker::run_iteration(const Node& loop, std::int64_t index) {
  return begin_iteration(loop, index) && run(loop.blocks.front());
}

bool Walker::begin_iteration(const Node& loop, std::int64_t index) {
  if (!may_go_on(loop)) return false;
  state_.scalars[loop.results.front()] = index;
  for (Observer* observer : state_.options.observers) observer->iterating(loop, index);
  return true;
}

bool Walker::may_go_on(const Node& loop) {
  if (!state_.options.may_go_on || std::chrono::steady_clock::now() < next_poll_) return true;
  next_poll_ = std::chrono::steady_clock::now() + kPollInterval;
  if (state_.options.may_go_on()) return true;
  state_.run_out_of_time(loop.site);
  return false;
}

}  // namespace tileprobe::ir
