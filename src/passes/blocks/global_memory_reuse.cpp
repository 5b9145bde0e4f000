#include "passes/blocks/global_memory_reuse.h"

#include <algorithm>

#include "passes/blocks/call_accesses.h"
#include "passes/blocks/precedence.h"
#include "passes/bodies.h"

namespace tileprobe::passes {
namespace blocks {
namespace {

/// Two tensors never share a cache line.
constexpr std::int64_t kWorkspaceAlignment = kCacheLineBytes;
/// Of the latest places to fall free, so many are tried for each tensor.
constexpr std::size_t kMostCandidates = 64;

struct Temporary {
  ir::Value tensor = 0;
  std::int64_t uses_elsewhere = 0;
  std::vector<std::size_t> calls;  ///< In order.
};

class WorkspaceFrame {
 public:
  explicit WorkspaceFrame(const Precedence& precedence) : precedence_(precedence) {}

  /// Tensors come in the order of their first calls.
  std::int64_t add(std::int64_t bytes, const std::vector<std::size_t>& calls) {
    if (calls.empty()) return std::exchange(size_, size_ + bytes);
    const std::vector<std::size_t> first_calls = outermost(calls, true);
    auto best = slots_.end();
    auto slot = slots_.lower_bound(calls.front());
    for (std::size_t tried = 0; tried < kMostCandidates && slot != slots_.begin(); ++tried) {
      const std::int64_t size = (--slot)->second.bytes.size();
      if (size < bytes || (best != slots_.end() && size >= best->second.bytes.size())) continue;
      if (all_precede(slot->second.last_calls, first_calls)) best = slot;
    }
    const std::int64_t address = best != slots_.end() ? best->second.bytes.begin : std::exchange(size_, size_ + bytes);
    if (best != slots_.end()) {
      best->second.bytes.begin += bytes;
      if (best->second.bytes.empty()) slots_.erase(best);
    }
    slots_.emplace(calls.back(), Slot{{address, address + bytes}, outermost(calls, false)});
    return address;
  }

 private:
  struct Slot {
    Range bytes;
    std::vector<std::size_t> last_calls;
  };

  /// Leaves out the calls that their neighbours in the list stand for, at the start or at the end.
  [[nodiscard]] std::vector<std::size_t> outermost(const std::vector<std::size_t>& calls, bool at_start) const {
    std::vector<std::size_t> kept;
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const bool is_implied = at_start ? i > 0 && precedence_.precedes(calls[i - 1], calls[i])
                                       : i + 1 < calls.size() && precedence_.precedes(calls[i], calls[i + 1]);
      if (!is_implied) kept.push_back(calls[i]);
    }
    return kept;
  }

  [[nodiscard]] bool all_precede(const std::vector<std::size_t>& earlier, const std::vector<std::size_t>& later) const {
    for (const std::size_t a : earlier) {
      if (!std::ranges::all_of(later, [&](std::size_t b) { return precedence_.precedes(a, b); })) return false;
    }
    return true;
  }

  const Precedence& precedence_;
  std::multimap<std::size_t, Slot> slots_;  ///< By the last call that uses each.
  std::int64_t size_ = 0;
};

Precedence precedence_in(const ir::Block& body) {
  Precedence precedence;
  std::unordered_map<std::int64_t, std::size_t> places;
  std::size_t place = 0;
  for (const ir::Node& call : body) {
    if (!call.is("call")) continue;
    std::vector<std::size_t> waits_for;
    for (const std::int64_t id : call.attributes.has("after") ? call.attributes.integers("after") : Shape()) {
      if (places.contains(id)) waits_for.push_back(places[id]);
    }
    sort_and_deduplicate(waits_for);
    precedence.add(waits_for);
    places[call.attributes.integer("id")] = place++;
  }
  return precedence;
}

/// In the order of their first calls. `uses` counts a memory's uses under all its names.
std::vector<Temporary> temporaries_of(const ir::Block& body, const ir::Graph& graph, const Owners& owners,
                                      const std::vector<std::int64_t>& uses) {
  std::map<ir::Value, Temporary> found;
  std::size_t calls = 0;
  for (const ir::Node& node : body) {
    if (node.is("declare") && !graph.type(node.results.front()).is_dynamic())
      found[node.results.front()] = {node.results.front(), uses[node.results.front()]};
    if (!node.is("call") && !node.is("alias") && !node.is("size") && !node.is("valid_size")) continue;
    for (const ir::Value operand : node.operands) {
      const auto entry = found.find(owners.of(operand));
      if (entry == found.end()) continue;
      Temporary& temporary = entry->second;
      --temporary.uses_elsewhere;
      if (node.is("call") && (temporary.calls.empty() || temporary.calls.back() != calls))
        temporary.calls.push_back(calls);
    }
    if (node.is("call")) ++calls;
  }
  std::vector<Temporary> own;
  for (auto& entry : found) {
    if (entry.second.uses_elsewhere == 0) own.push_back(std::move(entry.second));
  }
  std::ranges::stable_sort(own, {}, [](const Temporary& one) { return one.calls.empty() ? 0 : one.calls.front(); });
  return own;
}

}  // namespace
}  // namespace blocks

ir::Graph global_memory_reuse(ir::Graph graph, const Chip& /*chip*/) {
  const blocks::Owners owners(graph);
  std::vector<std::int64_t> uses(graph.values.size());
  ir::walk(graph.body, [&](const ir::Node& node) {
    for (const ir::Value operand : node.operands) ++uses[owners.of(operand)];
  });
  rewrite_bodies(graph, [&](ir::Block body) {
    const blocks::Precedence precedence = blocks::precedence_in(body);
    blocks::WorkspaceFrame frame(precedence);
    for (const blocks::Temporary& temporary : blocks::temporaries_of(body, graph, owners, uses)) {
      ir::Type& type = graph.values[temporary.tensor].type;
      const auto bytes = static_cast<std::int64_t>(bytes_of(type.dtype, count_of(type.shape)));
      type.address = frame.add(round_up(bytes, blocks::kWorkspaceAlignment), temporary.calls);
    }
    return body;
  });
  return graph;
}

}  // namespace tileprobe::passes
