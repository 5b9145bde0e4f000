// Casts that lose more than the author expects: the high bits of a large value, or the low bits of a large integer.
#include <fmt/core.h>

#include <map>

#include "diagnose/graph/outline.h"
#include "diagnose/graph/repair.h"
#include "ir/operation.h"

namespace tileprobe {
namespace {

bool is_wrapping_cast(const ir::Graph& graph, const ir::Node& node) {
  if (!node.is("cast") || !node.attributes.has("overflow") || node.attributes.text("overflow") != "wrap") return false;
  return !is_float(graph.type(node.results[0]).dtype);
}

bool is_implied_cast(const ir::Graph& graph, const ir::Node& node) {
  return node.is("cast") && node.attributes.flag("implied") && graph.type(node.results[0]).dtype == DType::f32 &&
         !is_float(graph.type(node.operands[0]).dtype);
}

/// A quotient is still in fp32 on its way back to an integer.
bool leads_to_integer(const ir::Node& node) {
  return std::ranges::any_of(std::array{"bind", "cast", "floor", "ceil", "trunc"},
                             [&](const char* operation) { return node.is(operation); });
}

/// Gives each fp32 value that comes from an implied cast an fp64 twin, from which it is then rounded.
class Widener {
 public:
  explicit Widener(const ir::Graph& graph) : outline_(graph) {}

  void widen(ir::Node& node, ir::Graph& graph, ir::Block& before) {
    if (is_implied_cast(graph, node)) {
      twins_[node.results[0]] = cast_up(node.operands[0], node.site, graph, before);
      return;
    }
    if (std::ranges::none_of(node.operands, [&](ir::Value operand) { return twins_.contains(operand); })) return;
    if (node.results.size() != 1) return;
    if (graph.type(node.results[0]).dtype != DType::f32) {
      if (node.is("cast")) node.operands[0] = twins_.at(node.operands[0]);
      return;
    }
    if (node.is("cast")) node.attributes.set("dtype", std::string(name(DType::f64)));
    std::vector<ir::Value> operands;
    for (const ir::Value operand : node.operands) operands.push_back(twin_of(operand, node.site, graph, before));
    const ir::Value wide = append_node(graph, before, node.operation->name, operands, node.attributes, node.site);
    twins_[node.results[0]] = wide;
    node = {
        ir::find_operation("cast"), {wide}, node.results, {{"dtype", std::string(name(DType::f32))}}, {}, node.site};
  }

 private:
  static ir::Value cast_up(ir::Value value, Site site, ir::Graph& graph, ir::Block& before) {
    return append_node(graph, before, "cast", {value}, {{"dtype", std::string(name(DType::f64))}}, site);
  }

  ir::Value twin_of(ir::Value value, Site site, ir::Graph& graph, ir::Block& before) const {
    if (const auto twin = twins_.find(value); twin != twins_.end()) return twin->second;
    if (graph.type(value).dtype != DType::f32) return value;
    const ir::Node* definer = outline_.definer(value);
    if (definer == nullptr || !definer->is("full")) return cast_up(value, site, graph, before);
    // A constant keeps its unrounded value.
    ir::Attributes attributes = definer->attributes;
    attributes.set("dtype", std::string(name(DType::f64)));
    return append_node(graph, before, "full", {}, std::move(attributes), site);
  }

  GraphOutline outline_;
  std::map<ir::Value, ir::Value> twins_;
};

}  // namespace

Repair saturate_casts(const LaunchRecord& record) {
  const ir::Graph& graph = *record.launch.graph;
  const auto apply = [&graph](const std::vector<Site>& sites) {
    return edited(graph, [&](const ir::Node&, ir::Node& node, ir::Graph&, ir::Block&) {
      if (is_wrapping_cast(graph, node) && std::ranges::count(sites, node.site) > 0)
        node.attributes.set("overflow", std::string("saturate"));
      return ir::Block{};
    });
  };
  const auto describe = [&graph](Site site) {
    return Wording{.message = fmt::format("{} wraps values that its integer type cannot hold", graph.sites.call(site)),
                   .label = "keeps only their low bits",
                   .fix = is_of_pl(graph)
                              ? "clamp the values first, with pl.maximum and pl.minimum"
                              : "pass satmode=pypto.SaturationMode.ON to the cast, or clip the values first"};
  };
  return {Cause::overflow,
          sites_where(graph, [&](const ir::Node& node) { return is_wrapping_cast(graph, node); }),
          apply,
          describe,
          "the cast saturating",
          true};
}

Repair widen_integer_arithmetic(const LaunchRecord& record) {
  const ir::Graph& graph = *record.launch.graph;
  const auto apply = [&graph](const std::vector<Site>& sites) {
    Widener widener(graph);
    return edited(graph, [&](const ir::Node&, ir::Node& node, ir::Graph& result, ir::Block& before) {
      if (std::ranges::count(sites, node.site) > 0 || (leads_to_integer(node) && !is_implied_cast(graph, node)))
        widener.widen(node, result, before);
      return ir::Block{};
    });
  };
  const auto describe = [&graph](Site site) {
    return Wording{.message = fmt::format("{} computes on integers in fp32, which is exact only up to 2^24",
                                          graph.sites.call(site)),
                   .label = "loses the low bits of larger values",
                   .fix = "keep the operands within 2^24, or split them into a high and a low part"};
  };
  return {Cause::low_precision, sites_where(graph, [&](const ir::Node& node) { return is_implied_cast(graph, node); }),
          apply, describe, "this step in fp64"};
}

}  // namespace tileprobe
