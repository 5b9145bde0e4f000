// Assignments that Python carries out, and that never reach the device.
#include <fmt/core.h>

#include "device/graph_launch.h"
#include "diagnose/graph/outline.h"
#include "diagnose/graph/repair.h"

namespace tileprobe {
namespace {

bool is_frozen_update(const ir::Node& node) { return node.is("set_scalar") && node.attributes.flag("frozen"); }

Wording describe_shadow(const ir::Graph& graph, Site site) {
  std::string name;
  ir::walk(graph.body, [&](const ir::Node& node) {
    if (const auto position = shadowed_by(node, graph); position && node.site == site)
      name = graph.values[graph.parameters[*position]].name;
  });
  return {.message = fmt::format("assigning to the name `{}` does not write the output", name),
          .label = "gives the name to a new tensor, and the argument keeps its old contents",
          .fix = fmt::format("write into it: `{0}[:] = ...`, `{0}.move(...)` or pypto.assemble", name)};
}

}  // namespace

Repair write_shadowed_outputs(const LaunchRecord& record) {
  const ir::Graph& graph = *record.launch.graph;
  const auto apply = [&graph](const std::vector<Site>& sites) {
    return edited(graph, [&](const ir::Node&, ir::Node& node, ir::Graph& result, ir::Block&) -> ir::Block {
      const auto position = shadowed_by(node, graph);
      if (!position || std::ranges::count(sites, node.site) == 0) return {};
      return {result.make("move", {graph.parameters[*position], node.results[0]}, {}, node.site)};
    });
  };
  return {Cause::unwritten_output,
          sites_where(graph, [&](const ir::Node& node) { return shadowed_by(node, graph).has_value(); }), apply,
          [&graph](Site site) { return describe_shadow(graph, site); }, "that value written into the argument"};
}

Repair thaw_counters(const LaunchRecord& record) {
  const ir::Graph& graph = *record.launch.graph;
  const auto apply = [&graph](const std::vector<Site>& sites) {
    return edited(graph, [&](const ir::Node&, ir::Node& node, ir::Graph&, ir::Block&) {
      if (is_frozen_update(node) && std::ranges::count(sites, node.site) > 0) node.attributes.erase("frozen");
      return ir::Block{};
    });
  };
  const auto describe = [](Site) {
    return Wording{.message = "a Python variable that is changed in a pypto.loop starts every iteration with one value",
                   .label = "changes it, and the next iteration does not see that",
                   .fix = "compute the value from the loop's index, or read it from a tensor"};
  };
  return {Cause::wrong_offset, sites_where(graph, is_frozen_update), apply, describe,
          "the variable carried from one iteration to the next"};
}

}  // namespace tileprobe
