#include "passes/blocks/insert_sync.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "base/error.h"
#include "base/interval_map.h"
#include "ir/operation.h"
#include "passes/blocks/call_accesses.h"
#include "passes/blocks/lives.h"
#include "passes/hardware.h"

namespace tileprobe::passes {
namespace blocks {
namespace {

constexpr std::size_t kFlagIds = 8;

/// The last id is kept for telling a pipe that the others are free again.
constexpr std::size_t kReceiptId = kFlagIds - 1;

// Here a `Clock` holds, for each pipe, one more than the place of a node.

/// Who used each byte of a task's memories last.
class LastUsers {
 public:
  explicit LastUsers(const ir::Graph& graph) : graph_(graph) {}

  /// Notes what the node touches, and gives the last node of each pipe that conflicts with it.
  Clock meet(const ir::Node& node, std::size_t pipe, std::uint32_t stamp) {
    Clock conflicts{};
    Clock own{};
    own[pipe] = stamp;
    for (const ir::Value operand : node.operands) {
      memory_of(operand).visit(range_of(operand), [&](Range, const Users& users) { join(conflicts, users.writer); });
    }
    for (const ir::Value result : node.results) {
      memory_of(result).visit(range_of(result), [&](Range, const Users& users) {
        join(conflicts, users.writer);
        join(conflicts, users.readers);
      });
    }
    for (const ir::Value operand : node.operands)
      memory_of(operand).update(range_of(operand), [&](Range, Users& users) { users.readers[pipe] = stamp; });
    for (const ir::Value result : node.results) memory_of(result).assign(range_of(result), {.writer = own});
    return conflicts;
  }

 private:
  struct Users {
    Clock writer{}, readers{};
    bool operator==(const Users&) const = default;
  };

  IntervalMap<Users>& memory_of(ir::Value value) {
    return memories_[static_cast<std::size_t>(graph_.type(value).space)];
  }

  /// Empty for an argument.
  [[nodiscard]] Range range_of(ir::Value value) const {
    const ir::Type& type = graph_.type(value);
    if (!type.address && type.space != ir::Space::global) refuse("InsertSync needs an address for every tile");
    return type.address ? Range{*type.address, *type.address + bytes_on_chip(type)} : Range{};
  }

  const ir::Graph& graph_;
  std::array<IntervalMap<Users>, kSpaceCount> memories_;
};

class SyncWriter {
 public:
  SyncWriter(ir::Graph& graph, std::size_t nodes) : graph_(graph), signals_(nodes), before_(nodes), after_(nodes) {}

  /// Makes the node at this place wait for those that `conflicts` names.
  void add(std::size_t place, const ir::Node& node, std::size_t pipe, Clock conflicts) {
    place_ = place;
    site_ = node.site;
    // The latest first, since what it has waited for may cover the others. A flag that comes back may save the barrier.
    const std::uint32_t own = std::exchange(conflicts[pipe], 0);
    for (auto latest = std::ranges::max_element(conflicts); *latest != 0;
         latest = std::ranges::max_element(conflicts)) {
      const std::size_t from = latest - conflicts.begin();
      if (known_[pipe][from] < *latest) add_flag(from, pipe, *latest - 1);
      *latest = 0;
    }
    if (known_[pipe][pipe] < own) {
      before_[place].push_back(graph_.make("barrier", {}, {{"pipe", spelt(pipe)}}, site_));
      known_[pipe][pipe] = issued_[pipe];
    }
    issued_[pipe] = stamp();
    signals_[place] = signal_now(pipe);
  }

  ir::Block woven_into(ir::Block block) {
    ir::Block woven;
    for (std::size_t place = 0; place < block.size(); ++place) {
      std::ranges::move(before_[place], std::back_inserter(woven));
      woven.push_back(std::move(block[place]));
      std::ranges::move(after_[place], std::back_inserter(woven));
    }
    return woven;
  }

 private:
  static std::string spelt(std::size_t pipe) { return std::string(name(static_cast<Pipe>(pipe))); }
  [[nodiscard]] std::uint32_t stamp() const { return static_cast<std::uint32_t>(place_ + 1); }

  [[nodiscard]] Clock signal_now(std::size_t pipe) const {
    Clock clock = known_[pipe];
    clock[pipe] = issued_[pipe];
    return clock;
  }

  [[nodiscard]] std::optional<std::size_t> free_id(std::size_t from, std::size_t to, const Clock& signal) const {
    for (std::size_t id = 0; id < kReceiptId; ++id) {
      if (waiters_[from][to][id] <= signal[to]) return id;
    }
    return std::nullopt;
  }

  void add_pair(std::size_t from, std::size_t to, std::size_t id, ir::Block& sets, const Clock& signal) {
    const ir::Attributes flag{
        {"from", spelt(from)}, {"to", spelt(to)}, {"id", ir::Expr(static_cast<std::int64_t>(id))}};
    sets.push_back(graph_.make("set_flag", {}, flag, site_));
    before_[place_].push_back(graph_.make("wait_flag", {}, flag, site_));
    join(known_[to], signal);
    waiters_[from][to][id] = stamp();
  }

  void add_flag(std::size_t from, std::size_t to, std::size_t producer) {
    if (const auto id = free_id(from, to, signals_[producer]))
      return add_pair(from, to, *id, after_[producer], signals_[producer]);
    // The flag that follows a receipt is awaited before the next receipt is set, so that id is always free.
    if (!free_id(from, to, signal_now(from))) add_pair(to, from, kReceiptId, before_[place_], signal_now(to));
    add_pair(from, to, free_id(from, to, signal_now(from)).value(), before_[place_], signal_now(from));
  }

  ir::Graph& graph_;
  std::array<Clock, kPipeCount> known_{};  ///< What is complete before each pipe's next node starts.
  Clock issued_{};
  std::vector<Clock> signals_;  ///< What a flag that is set right after each node stands for.
  /// From, to and id: the node that the flag's last wait stands before.
  std::array<std::array<std::array<std::uint32_t, kFlagIds>, kPipeCount>, kPipeCount> waiters_{};
  std::vector<ir::Block> before_, after_;
  std::size_t place_ = 0;
  Site site_ = kNoSite;
};

void sync_function(ir::Block& block, ir::Graph& graph, const Predecessors& in_gm) {
  LastUsers users(graph);
  SyncWriter writer(graph, block.size());
  std::vector<std::size_t> pipes(block.size());
  for (std::size_t place = ir::arguments_of(block).size(); place < block.size(); ++place) {
    pipes[place] = Ordering::index(pipe_of(block[place], graph));
    Clock conflicts = users.meet(block[place], pipes[place], static_cast<std::uint32_t>(place + 1));
    for (const std::size_t earlier : in_gm[place])
      conflicts[pipes[earlier]] = std::max(conflicts[pipes[earlier]], static_cast<std::uint32_t>(earlier + 1));
    writer.add(place, block[place], pipes[place], conflicts);
  }
  block = writer.woven_into(std::move(block));
}

}  // namespace
}  // namespace blocks

ir::Graph insert_sync(ir::Graph graph, const Chip& /*chip*/) {
  for (ir::Node& node : graph.body) {
    if (node.is("function")) std::erase_if(node.blocks.front(), blocks::is_sync);
  }
  auto in_gm = blocks::gm_order_in_functions(graph);
  for (ir::Node& node : graph.body) {
    if (node.is("function")) blocks::sync_function(node.blocks.front(), graph, in_gm[node.attributes.integer("id")]);
  }
  return graph;
}

}  // namespace tileprobe::passes
