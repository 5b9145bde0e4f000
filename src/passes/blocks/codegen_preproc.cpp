#include "passes/blocks/codegen_preproc.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "ir/operation.h"
#include "passes/blocks/offsets.h"
#include "passes/lineage.h"

namespace tileprobe::passes {
namespace blocks {
namespace {

using Calls = std::vector<ir::Node*>;

std::int64_t operations_in(const ir::Expr& expr) {
  return expr.is_leaf() ? 0 : 1 + operations_in(expr.left()) + operations_in(expr.right());
}

ir::Expr shortest_form(const ir::Expr& expr) {
  const ir::Expr simplified = expr.simplified();
  return operations_in(simplified) < operations_in(expr) ? simplified : expr;
}

void rewrite_exprs(ir::Attributes& attributes, const std::function<ir::Expr(const ir::Expr&)>& rewrite) {
  for (std::size_t i = 0; i < attributes.all().size(); ++i) {
    const auto& [key, value] = attributes.all()[i];
    if (const auto* one = std::get_if<ir::Expr>(&value)) {
      attributes.set(key, rewrite(*one));
    } else if (const auto* many = std::get_if<ir::Exprs>(&value)) {
      ir::Exprs rewritten;
      for (const ir::Expr& item : *many) rewritten.push_back(rewrite(item));
      attributes.set(key, std::move(rewritten));
    }
  }
}

std::int64_t wrapped_difference(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) - b);
}

void fold_scalars(ir::Block& block, const Calls& calls, const ir::Graph& graph) {
  Offsets offsets;
  // How a scalar moves from call to call. The first to move in some way stands for the rest, with its first shift.
  std::map<std::vector<Offset>, std::pair<ir::Expr, std::int64_t>> leaders{{std::vector<Offset>(calls.size()), {0, 0}}};
  std::unordered_map<ir::Value, ir::Expr> folded;
  for (const ir::Node& argument : ir::arguments_of(block)) {
    const ir::Value scalar = argument.results.front();
    if (!graph.type(scalar).is_scalar) continue;
    std::vector<Offset> moves;
    for (const ir::Node* call : calls)
      moves.push_back(offsets.of(call->attributes.exprs("scalars")[argument.attributes.integer("index")]));
    const std::int64_t start = moves.front().shift;
    for (Offset& move : moves) move.shift = wrapped_difference(move.shift, start);
    const auto& [leader, its_start] =
        leaders.try_emplace(std::move(moves), ir::Expr::symbol(scalar), start).first->second;
    folded[scalar] = ir::Expr::make(ir::Expr::Kind::add, leader, wrapped_difference(start, its_start));
  }
  const auto replacement = [&](ir::Value scalar) {
    const auto found = folded.find(scalar);
    return found == folded.end() ? ir::Expr::symbol(scalar) : found->second;
  };
  for (ir::Node& node : block)
    rewrite_exprs(node.attributes, [&](const ir::Expr& expr) { return shortest_form(expr.substituted(replacement)); });
}

void drop_unused_arguments(ir::Block& block, const Calls& calls, const ir::Graph& graph) {
  std::unordered_set<ir::Value> used;
  for (const ir::Node& node : block) {
    used.insert(node.operands.begin(), node.operands.end());
    node.attributes.for_each_symbol([&](ir::Value symbol) { used.insert(symbol); });
  }
  std::erase_if(block,
                [&](const ir::Node& node) { return node.is("argument") && !used.contains(node.results.front()); });
  std::vector<std::int64_t> kept_tensors, kept_scalars;
  for (ir::Node& argument : std::span(block).first(ir::arguments_of(block).size())) {
    std::vector<std::int64_t>& kept = graph.type(argument.results.front()).is_scalar ? kept_scalars : kept_tensors;
    kept.push_back(argument.attributes.integer("index"));
    argument.attributes.set("index", ir::Expr(std::ssize(kept) - 1));
  }
  for (ir::Node* call : calls) {
    std::vector<ir::Value> tensors;
    ir::Exprs scalars;
    for (const std::int64_t index : kept_tensors) tensors.push_back(call->operands[index]);
    for (const std::int64_t index : kept_scalars)
      scalars.push_back(shortest_form(call->attributes.exprs("scalars")[index]));
    call->operands = std::move(tensors);
    call->attributes.set("scalars", std::move(scalars));
  }
}

/// Equal for two functions that differ only in their ids and in the numbers of their values.
class Fingerprint {
 public:
  Fingerprint(const ir::Node& function, const ir::Graph& graph) {
    add_attributes(function.attributes, "id");
    for (const ir::Node& node : function.blocks.front()) {
      text += fmt::format("\n{}@{}", node.operation->name, node.site);
      for (const ir::Value operand : node.operands) text += fmt::format(" %{}", numbers_.at(operand));
      add_attributes(node.attributes, {});
      for (const ir::Value result : node.results) {
        numbers_.emplace(result, numbers_.size());
        text +=
            fmt::format(":{}+{}", static_cast<int>(graph.type(result).space), graph.type(result).address.value_or(-1));
      }
    }
  }

  std::string text;

 private:
  void add_expr(const ir::Expr& expr) {
    if (const auto constant = expr.constant()) return void(text += fmt::format(" {}", *constant));
    if (expr.is_leaf()) return void(text += fmt::format(" %{}", numbers_.at(expr.scalar())));
    text += fmt::format(" {}", name(expr.kind()));
    add_expr(expr.left());
    add_expr(expr.right());
  }

  void add_attributes(const ir::Attributes& attributes, std::string_view ignored) {
    for (const auto& [key, value] : attributes.all()) {
      if (is_lineage(key) || key == ignored) continue;
      text += fmt::format(",{}={}", key, value.index());
      if (const auto* one = std::get_if<ir::Expr>(&value)) add_expr(*one);
      if (const auto* real = std::get_if<double>(&value))
        text += fmt::format("{}", std::bit_cast<std::uint64_t>(*real));
      if (const auto* word = std::get_if<std::string>(&value)) text += fmt::format("{}'{}", word->size(), *word);
      if (const auto* many = std::get_if<ir::Exprs>(&value)) {
        for (const ir::Expr& item : *many) add_expr(item);
      }
    }
  }

  std::unordered_map<ir::Value, std::size_t> numbers_;
};

}  // namespace
}  // namespace blocks

ir::Graph codegen_preproc(ir::Graph graph, const Chip& /*chip*/) {
  std::unordered_map<std::int64_t, blocks::Calls> calls_of;
  ir::walk(graph.body, [&](ir::Node& node) {
    if (node.is("call")) calls_of[node.attributes.integer("callee")].push_back(&node);
  });
  std::unordered_map<std::string, ir::Node*> functions;
  std::unordered_set<std::int64_t> kept;
  for (ir::Node& function : graph.body) {
    if (!function.is("function")) continue;
    const blocks::Calls& calls = calls_of[function.attributes.integer("id")];
    if (calls.empty()) continue;
    blocks::fold_scalars(function.blocks.front(), calls, graph);
    blocks::drop_unused_arguments(function.blocks.front(), calls, graph);
    ir::Node& first = *functions.try_emplace(blocks::Fingerprint(function, graph).text, &function).first->second;
    if (&first != &function) {
      for (ir::Node& node : first.blocks.front()) node.attributes.erase("at");  // Each call works on another tile.
    }
    const std::int64_t id = first.attributes.integer("id");
    kept.insert(id);
    for (ir::Node* call : calls) call->attributes.set("callee", ir::Expr(id));
  }
  std::erase_if(graph.body, [&](const ir::Node& node) {
    return node.is("function") && !kept.contains(node.attributes.integer("id"));
  });
  return graph;
}

}  // namespace tileprobe::passes
