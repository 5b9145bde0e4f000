#include "diagnose/graph/outline.h"

#include <algorithm>
#include <set>

namespace tileprobe {
namespace {

ir::Block edited_block(const ir::Block& block, ir::Graph& graph, const NodeEdit& edit) {
  ir::Block result;
  for (const ir::Node& original : block) {
    ir::Node node{original.operation, original.operands, original.results, original.attributes, {}, original.site};
    for (const ir::Block& inner : original.blocks) node.blocks.push_back(edited_block(inner, graph, edit));
    ir::Block after = edit(original, node, graph, result);
    result.push_back(std::move(node));
    std::ranges::move(after, std::back_inserter(result));
  }
  return result;
}

}  // namespace

GraphOutline::GraphOutline(const ir::Graph& graph) : definers_(graph.values.size()) { add(graph.body, nullptr); }

void GraphOutline::add(const ir::Block& block, const ir::Node* parent) {
  for (const ir::Node& node : block) {
    parents_[&node] = parent;
    for (const ir::Value result : node.results) definers_[result] = &node;
    for (const ir::Block& inner : node.blocks) add(inner, &node);
  }
}

ir::Value GraphOutline::owner(ir::Value value) const {
  while (definer(value) != nullptr && definer(value)->is("alias")) value = definer(value)->operands[0];
  return value;
}

bool GraphOutline::varies_with(const ir::Expr& expr, const ir::Node& loop) const {
  std::set<ir::Value> seen;
  std::vector<ir::Value> pending;
  const auto add_symbol = [&](ir::Value scalar) {
    if (seen.insert(scalar).second) pending.push_back(scalar);
  };
  expr.for_each_symbol(add_symbol);
  while (!pending.empty()) {
    const ir::Node* node = definer(pending.back());
    pending.pop_back();
    if (node == &loop) return true;
    if (node != nullptr) node->attributes.for_each_symbol(add_symbol);
  }
  return false;
}

ir::Graph edited(const ir::Graph& graph, const NodeEdit& edit) {
  ir::Graph result{graph.name, graph.site, graph.parameters, graph.values, {}, graph.sites};
  result.body = edited_block(graph.body, result, edit);
  return result;
}

ir::Value append_node(ir::Graph& graph, ir::Block& block, std::string_view operation, std::vector<ir::Value> operands,
                      ir::Attributes attributes, Site site) {
  return block.emplace_back(graph.make(operation, std::move(operands), std::move(attributes), site)).results.front();
}

bool is_of_pl(const ir::Graph& graph) {
  return !sites_where(graph, [](const ir::Node& node) { return node.is("task"); }).empty();
}

std::vector<Site> sites_where(const ir::Graph& graph, const std::function<bool(const ir::Node&)>& test) {
  std::vector<Site> sites;
  ir::walk(graph.body, [&](const ir::Node& node) {
    if (test(node) && std::ranges::count(sites, node.site) == 0) sites.push_back(node.site);
  });
  return sites;
}

}  // namespace tileprobe
