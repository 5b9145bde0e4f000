#include "passes/legalize_tile_cast.h"

#include <utility>

#include "base/error.h"
#include "casts/platform.h"
#include "numeric/mode_names.h"

namespace tileprobe::passes {
namespace {

std::vector<DType> hops_for(const ir::Node& cast, const ir::Graph& graph, const Chip& chip) {
  const ir::Type& source = graph.type(cast.operands.front());
  const DType to = graph.type(cast.results.front()).dtype;
  if (!cast.attributes.has("round") || source.shape.empty()) return {};
  if (auto path = casts::platform_path(source.dtype, to, chip.is_950())) return std::move(*path);
  const auto& lines = graph.sites.lines(cast.site);
  refuse("{}{} has no instruction that casts {} to {}, and no chain of them that keeps its values",
         lines.empty() ? "" : fmt::format("{}:{}: ", lines.front().file, lines.front().line), chip.name,
         name(source.dtype), name(to));
}

void add_hops(const ir::Node& cast, const std::vector<DType>& hops, ir::Graph& graph, ir::Block& into) {
  const bool has_own_overflow =
      cast.attributes.has("overflow") && cast.attributes.text("overflow") != name(Overflow::standard);
  ir::Value source = cast.operands.front();
  for (std::int64_t hop = 1; hop <= std::ssize(hops); ++hop) {
    const DType to = hops[hop - 1];
    ir::Node& node = into.emplace_back(cast);
    node.operands = {source};
    node.attributes.set("dtype", std::string(name(to)));
    node.attributes.set("hop", ir::Expr(hop));
    node.attributes.set("hops", ir::Expr(std::ssize(hops)));
    if (!has_own_overflow)
      node.attributes.set("overflow", std::string(name(casts::platform_overflow(graph.type(source).dtype, to))));
    if (hop == std::ssize(hops)) return;
    const ir::Type& result = graph.type(cast.results.front());
    node.results = {source = graph.add_value({.dtype = to, .shape = result.shape, .space = result.space})};
  }
}

void legalize_casts_in(ir::Block& block, ir::Graph& graph, const Chip& chip) {
  for (ir::Node& node : std::exchange(block, {})) {
    for (ir::Block& inner : node.blocks) legalize_casts_in(inner, graph, chip);
    const std::vector<DType> hops = node.is("cast") ? hops_for(node, graph, chip) : std::vector<DType>();
    if (hops.size() > 1) {
      add_hops(node, hops, graph, block);
    } else {
      block.push_back(std::move(node));
    }
  }
}

}  // namespace

ir::Graph legalize_tile_cast(ir::Graph graph, const Chip& chip) {
  legalize_casts_in(graph.body, graph, chip);
  return graph;
}

}  // namespace tileprobe::passes
