#include "runtime/cost_model.h"

#include <map>

namespace tileprobe::runtime {
namespace {

constexpr std::int64_t kTaskCycles = 500;
// A tile that is too large for any chip is a hazard, and must not make a time overflow.
constexpr std::int64_t kMostBytesCosted = std::int64_t{1} << 30;

struct PipeCost {
  std::int64_t latency;
  std::int64_t bytes_per_cycle;
};

constexpr PipeCost cost_on(Pipe pipe) {
  switch (pipe) {
    case Pipe::mte2:
    case Pipe::mte3:
    case Pipe::fix:
      return {200, 64};
    default:
      return {20, kRepeatBytes};
  }
}

std::int64_t bytes_costed(const ir::Type& type) {
  return std::min(static_cast<std::int64_t>(bytes_of(type.dtype, count_of(type.shape))), kMostBytesCosted);
}

std::int64_t cycles_of(const Command& command, const ir::Graph& graph) {
  const ir::Node& node = *command.node;
  std::int64_t bytes = 0;
  for (const ir::Value result : node.results) bytes = std::max(bytes, bytes_costed(graph.type(result)));
  for (std::size_t i = 0; i < node.operands.size() && !node.is("view"); ++i) {
    if (command.operands[i] != nullptr) bytes = std::max(bytes, bytes_costed(graph.type(node.operands[i])));
  }
  const PipeCost cost = cost_on(command.pipe);
  if (command.pipe != Pipe::m) return cost.latency + divide_up(bytes, cost.bytes_per_cycle);
  // One fractal of the left factor by one of the right in each cycle.
  const std::int64_t columns = std::min(graph.type(node.results.front()).shape.back(), kMostBytesCosted);
  return cost.latency + divide_up(bytes_costed(graph.type(node.operands.front())), kFractalRows * kBlockBytes) *
                            divide_up(columns, kFractalRows);
}

}  // namespace

std::int64_t estimate_cycles(std::span<const Command> commands, const ir::Graph& graph, bool has_syncs) {
  std::array<std::int64_t, kPipeCount> idle_at{};
  std::map<std::pair<std::size_t, std::int64_t>, std::int64_t> raised_at;
  for (const Command& command : commands) {
    std::int64_t& now = idle_at[Ordering::index(command.pipe)];
    const std::pair flag{command.event.index(), command.flag};
    if (command.kind == Command::Kind::work) now += cycles_of(command, graph);
    if (command.kind == Command::Kind::set_flag) raised_at[flag] = now;
    if (command.kind == Command::Kind::wait_flag) now = std::max(now, raised_at[flag]);
    if (command.kind == Command::Kind::full_barrier || !has_syncs) idle_at.fill(std::ranges::max(idle_at));
  }
  return kTaskCycles + std::ranges::max(idle_at);
}

}  // namespace tileprobe::runtime
