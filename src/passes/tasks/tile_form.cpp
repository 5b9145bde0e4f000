#include "passes/tasks/tile_form.h"

#include "base/error.h"
#include "ir/operation.h"
#include "ir/spelling.h"
#include "passes/bodies.h"
#include "passes/value_map.h"

namespace tileprobe::passes::tasks {
namespace {

bool may_reach_gm(const ir::Node& node) {
  return node.operation->writes_operand || node.is("view") || node.is("gather") || node.is("index_select") ||
         node.is("unfold");
}

}  // namespace

GmTensors::GmTensors(const ir::Graph& graph) {
  for (const ir::Value parameter : graph.parameters) add(parameter, parameter);
  ir::walk(graph.body, [&](const ir::Node& node) {
    if (node.is("declare")) add(node.results.front(), node.results.front());
    if (node.is("alias") && has(node.operands.front())) add(node.results.front(), owner(node.operands.front()));
  });
}

void GmTensors::add(ir::Value tensor, ir::Value owner) {
  if (tensor >= owners_.size()) owners_.resize(tensor + 1, kNone);
  owners_[tensor] = owner;
}

ir::Value GmTensors::declare_for(ir::Value tile, Site site, ir::Graph& graph, ir::Block& into) {
  const ir::Type type = graph.type(tile);
  into.push_back(graph.make(
      "declare", {},
      {{"dtype", std::string(name(type.dtype))}, {"shape", ir::Exprs(type.shape.begin(), type.shape.end())}}, site));
  const ir::Value tensor = into.back().results.front();
  graph.values[tensor].name = graph.values[tile].name;
  add(tensor, tensor);
  return tensor;
}

void require_tile_form(const ir::Block& body, const ir::Graph& graph, const GmTensors& gm) {
  ValueSet tiles;
  for (const ir::Node& node : body) {
    const auto require = [&](bool holds, std::string_view otherwise) {
      if (!holds) refuse("the graph is not cut into tiles: {} {}", describe(node, graph), otherwise);
    };
    for (const std::string_view gone : {"move", "bind", "print", "save", "task", "call", "copy_in", "copy_out"})
      require(!node.is(gone), "has no place in a Tile Graph");
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const bool needs_gm = is_control(node) || (i == 0 && node.operation->writes_operand);
      if (gm.has(node.operands[i])) {
        require(needs_gm || (i == 0 && may_reach_gm(node)), "takes a tensor in GM, and not a view of it");
      } else {
        require(!needs_gm, "needs a tensor in GM, and is given a tile");
        require(tiles.contains(node.operands[i]), "takes a tile from outside its body");
      }
    }
    if (is_control(node)) continue;
    for (const ir::Value result : node.results) {
      require(!graph.type(result).is_dynamic(), "gives a tile of dynamic shape");
      tiles.insert(result);
    }
  }
}

ir::Node whole_view(ir::Value tile, ir::Space space, const ir::Node& user, ir::Graph& graph) {
  const Shape& shape = graph.type(tile).shape;
  ir::Attributes box{{"shape", ir::Exprs(shape.begin(), shape.end())}, {"offsets", ir::Exprs(shape.size())}};
  ir::Node view = graph.make("view", {tile}, std::move(box), user.site);
  graph.values[view.results.front()].type.space = space;
  return view;
}

std::string describe(const ir::Node& node, const ir::Graph& graph) {
  const std::string& call = graph.sites.call(node.site);
  std::string text = fmt::format("`{}`", node.operation->name);
  if (!call.empty() && call != node.operation->name) text += fmt::format(" of `{}`", call);
  const std::vector<Location>& lines = graph.sites.lines(node.site);
  return lines.empty() ? text : fmt::format("{} at {}:{}", text, ir::escaped(lines.front().file), lines.front().line);
}

}  // namespace tileprobe::passes::tasks
