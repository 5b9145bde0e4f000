#include "ir/run/walker.h"

#include "base/error.h"
#include "ir/run/shared_loop.h"

namespace tileprobe::ir {
namespace {

constexpr auto kPollInterval = std::chrono::milliseconds(50);

Trips trips_of(const Step& loop) {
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

}  // namespace

bool Walker::run(const Block& block) {
  for (std::size_t next = 0; next < block.size();) {
    const std::size_t done = state_.is_watched() ? 0 : strips_.run(std::span(block).subspan(next));
    if (done == 0 && !run(block[next])) return false;
    for (const std::size_t end = next + std::max<std::size_t>(done, 1); next < end; ++next) release_after(block[next]);
  }
  return true;
}

void Walker::release_after(const Node& node) {
  const auto dead = state_.usage.dead_after.find(&node);
  if (dead == state_.usage.dead_after.end()) return;
  for (const Value value : dead->second) state_.release(value);
}

bool Walker::run(const Node& node) {
  if (takes_over_ && node.blocks.empty() && takes_over_(node)) return true;
  if (node.operation->run != nullptr) {
    execute(node);
    return true;
  }
  if (node.is("loop")) return run_loop(node);
  if (node.is("call")) return run_call(node);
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
  const Trips trips = trips_of(Step(state_, loop));
  if (!takes_over_ && !state_.is_watched() && are_worth_sharing(trips)) {
    const std::optional<LoopBorder>& border = border_of(loop);
    if (border && is_apart(*border, state_)) return run_shared(loop, trips, *border, state_);
  }
  for (std::uint64_t trip = 0; trip < trips.count; ++trip) {
    if (!run_iteration(loop, trips.index(trip))) return false;
  }
  for (Observer* observer : state_.options.observers) observer->left(loop);
  return true;
}

bool Walker::run_iteration(const Node& loop, std::int64_t index) {
  if (!may_go_on(loop)) return false;
  state_.scalars[loop.results.front()] = index;
  for (Observer* observer : state_.options.observers) observer->iterating(loop, index);
  return run(loop.blocks.front());
}

bool Walker::may_go_on(const Node& loop) {
  if (!state_.options.may_go_on || std::chrono::steady_clock::now() < next_poll_) return true;
  next_poll_ = std::chrono::steady_clock::now() + kPollInterval;
  if (state_.options.may_go_on()) return true;
  state_.run_out_of_time(loop.site);
  return false;
}

}  // namespace tileprobe::ir
