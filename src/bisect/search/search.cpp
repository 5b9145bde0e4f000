#include "bisect/search/search.h"

#include "bisect/search/descent.h"
#include "bisect/search/naming.h"
#include "bisect/tiles/tile_memory.h"
#include "ir/spelling.h"

namespace tileprobe::bisect {
namespace {

/// A check knows only sites, so the stage runs once more with a site for each node.
std::optional<Culprit> blame_fault(Side before, Side after, const Placement& inputs, const ir::RunOptions& options) {
  const ir::Graph& graph = *after.stage.graph;
  std::vector<const ir::Node*> nodes;
  ir::walk(graph.body, [&](const ir::Node& node) { nodes.push_back(&node); });
  ir::Graph numbered = graph;
  const Site first = numbered.sites.size();
  ir::walk(numbered.body, [&](ir::Node& node) {
    std::vector<Location> lines = graph.sites.lines(node.site);
    lines.push_back({"", static_cast<int>(numbered.sites.size())});
    node.site = numbered.sites.intern(std::move(lines), graph.sites.call(node.site));
  });
  const auto node_at = [&](Site site) {
    return site >= first && site - first < nodes.size() ? nodes[site - first] : nullptr;
  };

  const Run run = run_on_copies(numbered, after.stage.run, inputs, options);
  const Fault* fault = new_fault(run.trace, before.run.trace);
  const ir::Node* node = fault != nullptr ? node_at(fault->site) : nullptr;
  if (node == nullptr) return std::nullopt;
  Culprit culprit{.node = named(graph, *node, fault->wording.label), .check = std::string(fault->check->code)};
  for (const auto& [site, role] : fault->wording.related) {
    if (node_at(site) != nullptr) culprit.related.push_back(named(graph, *node_at(site), role));
  }
  for (const ir::Value operand : node->operands) {
    const auto defines = [&](const ir::Node* each) { return std::ranges::count(each->results, operand) > 0; };
    const auto definer = std::ranges::find_if(nodes, defines);
    culprit.inputs.push_back(ir::spelling(graph.type(operand)) +
                             (definer == nodes.end() ? "" : " from " + mention(graph, **definer)));
  }
  return culprit;
}

}  // namespace

std::optional<Culprit> find_culprit(Side before, Side after, std::span<const Difference> differences,
                                    const Placement& inputs, const ir::RunOptions& options) {
  const Fault* fault = new_fault(after.run.trace, before.run.trace);
  if (fault != nullptr && is_about_a_tile(*fault)) return blame_fault(before, after, inputs, options);
  Descent descent;
  if (!differences.empty()) {
    descent = descend(History(before.stage, inputs, options), History(after.stage, inputs, options), inputs,
                      differences.front());
  }
  // Tiles at one address race too, and the overlap is the cause.
  if (descent.is_overlap || fault == nullptr) return descent.culprit;
  const std::optional<Culprit> faulting = blame_fault(before, after, inputs, options);
  return faulting ? faulting : descent.culprit;
}

}  // namespace tileprobe::bisect
