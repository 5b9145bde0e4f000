#include "passes/expand/infer_dyn_shape.h"

#include <unordered_map>

#include "passes/bodies.h"
#include "passes/expand/valid_shapes.h"
#include "passes/expand/value_kinds.h"
#include "passes/tensor/editing.h"

namespace tileprobe::passes {

ir::Graph infer_dyn_shape(ir::Graph graph, const Chip& /*chip*/) {
  using namespace expand;
  const std::vector<ValueKind> kinds = value_kinds(graph);
  rewrite_bodies(graph, [&](ir::Block body) {
    ir::Block done;
    done.reserve(body.size());
    std::unordered_map<Value, Extents> tensors;
    const auto extents_of = [&](Value tensor, const Node& load) -> const Extents& {
      const Exprs shape = exprs_of(graph.type(tensor).shape);
      const auto [known, is_new] = tensors.try_emplace(tensor, Extents{shape, shape});
      for (std::int64_t axis = 0; is_new && kinds[tensor] == ValueKind::memory && axis < std::ssize(shape); ++axis) {
        Attributes attributes = inherited_hints(load);
        attributes.set("axis", Expr(axis));
        done.push_back(graph.make("valid_size", {tensor}, std::move(attributes), load.site));
        known->second.valid[axis] = Expr::symbol(done.back().results.front());
      }
      return known->second;
    };
    for (Node& node : body) {
      if (node.is("view") && kinds[node.operands.front()] != ValueKind::tile && !node.attributes.has("valid")) {
        const Exprs shape = node.attributes.exprs("shape");
        Exprs valid = valid_shape_of(node, {&extents_of(node.operands.front(), node), 1}, shape);
        for (std::size_t axis = 0; axis < valid.size(); ++axis) {
          if (valid[axis].constant()) valid[axis] = most(least(valid[axis], shape[axis]), 0);
        }
        node.attributes.set("valid", std::move(valid));
      }
      done.push_back(std::move(node));
    }
    return done;
  });
  return graph;
}

}  // namespace tileprobe::passes
