#include "passes/blocks/lives.h"

#include "passes/hardware.h"

namespace tileprobe::passes::blocks {
namespace {

constexpr std::size_t kAccumulator = 2;

std::optional<std::size_t> overwritten_operand(const ir::Node& node, const ir::Graph& graph) {
  // The cube has no other way to accumulate, so it needs no hint.
  if (!node.is("matmul") && !node.attributes.has(kInPlace)) return std::nullopt;
  const std::size_t operand = node.is("matmul") ? kAccumulator : node.attributes.integer(kInPlace);
  return can_overwrite(node, operand, graph) ? std::optional(operand) : std::nullopt;
}

}  // namespace

bool is_sync(const ir::Node& node) { return node.is("set_flag") || node.is("wait_flag") || node.is("barrier"); }

bool can_overwrite(const ir::Node& node, std::size_t operand, const ir::Graph& graph) {
  if (node.results.size() != 1 || operand >= node.operands.size()) return false;
  const ir::Type &from = graph.type(node.operands[operand]), &to = graph.type(node.results.front());
  if (from.space != to.space || to.space == ir::Space::global || bytes_on_chip(to) > bytes_on_chip(from)) return false;
  return node.is("matmul") ? operand == kAccumulator : may_overwrite(node, to, from);
}

Lives::Lives(const ir::Block& block, const ir::Graph& graph) {
  for (std::size_t place = ir::arguments_of(block).size(); place < block.size(); ++place) {
    for (const ir::Value operand : block[place].operands) {
      const auto life = find(operand);
      if (life && all[*life].last() != place) all[*life].readers.push_back(place);
    }
    for (const ir::Value result : block[place].results) {
      const ir::Type& type = graph.type(result);
      if (type.is_scalar) continue;
      index[result] = all.size();
      all.push_back({.tile = result, .space = type.space, .bytes = bytes_on_chip(type), .first = place});
    }
  }
  for (Life& life : all) {
    const ir::Node& node = block[life.first];
    life.crosses_pipes = pipe_of(node, graph) != pipe_of(block[life.last()], graph);
    const auto operand = overwritten_operand(node, graph);
    const auto host = operand ? find(node.operands[*operand]) : std::nullopt;
    if (host && all[*host].last() == life.first) life.host = host;
  }
}

std::optional<std::size_t> Lives::find(ir::Value value) const {
  const auto found = index.find(value);
  return found == index.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace tileprobe::passes::blocks
