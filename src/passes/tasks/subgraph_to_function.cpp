#include "passes/tasks/subgraph_to_function.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <unordered_map>

#include "base/error.h"
#include "ir/operation.h"
#include "passes/exprs.h"
#include "passes/lineage.h"
#include "passes/tasks/tile_form.h"

namespace tileprobe::passes {
namespace tasks {
namespace {

using ir::Block;
using ir::Expr;
using ir::Graph;
using ir::Node;
using ir::Value;

bool is_copy(const Node& node) { return node.is("copy_in") || node.is("copy_out"); }

/// Whether a function can take it as an argument, even where it is a constant.
bool may_vary(const Node& node, std::string_view key) {
  if (key == "offsets") return is_copy(node);
  return key == "valid" || (key == "diagonal" && node.is("triangle")) || (key == "start" && node.is("iota")) ||
         (key == "stream" && node.is("uniform"));
}

std::span<const Expr> exprs_in(const ir::Attribute& attribute) {
  if (const auto* one = std::get_if<Expr>(&attribute)) return {one, 1};
  if (const auto* many = std::get_if<ir::Exprs>(&attribute)) return *many;
  return {};
}

bool is_slot(const Node& node, std::string_view key, const Expr& expr) {
  return !is_lineage(key) && (!expr.constant() || may_vary(node, key));
}

/// A task, as what it shares with those that are isomorphic to it, and what is its own.
struct Instance {
  Node* task = nullptr;
  std::vector<Value> tensors;  ///< In the order of their first use.
  ir::Exprs slots;             ///< In the order of the text.
  ir::Exprs scalars;
};

void append_text(std::string& key, std::string_view text) {
  append_key(key, std::ssize(text));
  key += text;
}

void append_attributes(std::string& key, const Node& node, ir::Exprs& slots) {
  for (const auto& [name, attribute] : node.attributes.all()) {
    if (is_lineage(name)) continue;
    append_text(key, name);
    key += static_cast<char>(attribute.index());
    if (const auto* text = std::get_if<std::string>(&attribute)) append_text(key, *text);
    if (const auto* real = std::get_if<double>(&attribute)) append_key(key, std::bit_cast<std::int64_t>(*real));
    for (const Expr& expr : exprs_in(attribute)) {
      if (is_slot(node, name, expr)) {
        key += '?';
        slots.push_back(expr);
      } else {
        append_key(key, expr);
      }
    }
    key += ';';
  }
  key += '\xff';
}

void append_shape(std::string& key, const Shape& shape) {
  append_key(key, std::ssize(shape));
  for (const std::int64_t extent : shape) append_key(key, extent);
}

std::string key_of(Instance& instance, const Graph& graph, const GmTensors& gm) {
  std::string key;
  std::unordered_map<Value, std::int64_t> numbers;
  for (const Node& node : instance.task->blocks.front()) {
    append_text(key, node.operation->name);
    append_key(key, std::int64_t{node.site});
    append_key(key, std::ssize(node.operands));
    for (const Value operand : node.operands) {
      const auto [number, is_new] = numbers.try_emplace(operand, std::ssize(numbers));
      append_key(key, number->second);
      if (is_new && !gm.has(operand)) refuse("{} takes a tile of another task", describe(node, graph));
      if (is_new) instance.tensors.push_back(operand);
      if (!gm.has(operand)) continue;
      const ir::Type& type = graph.type(operand);
      key += static_cast<char>(type.dtype);
      append_shape(key, is_copy(node) ? Shape(type.shape.size()) : type.shape);
    }
    append_attributes(key, node, instance.slots);
    for (const Value result : node.results) {
      numbers.try_emplace(result, std::ssize(numbers));
      key += static_cast<char>(graph.type(result).space);  // The rest of its type follows from the node.
    }
  }
  return key;
}

/// Appends an `argument` for each column of slots that is no constant. Gives what stands in each slot.
ir::Exprs take_scalars(std::span<Instance> instances, Graph& graph, Block& arguments) {
  struct Argument {
    Value value = 0;
    std::int64_t constant = 0;  ///< In the first call.
  };
  const auto difference = [](std::int64_t a, std::int64_t b) { return *Expr::make(Expr::Kind::sub, a, b).constant(); };
  std::unordered_map<std::string, Argument> by_column;
  ir::Exprs inside;
  for (std::size_t slot = 0; slot < instances.front().slots.size(); ++slot) {
    const Expr& first = instances.front().slots[slot];
    if (first.constant() && std::ranges::all_of(instances, [&](auto& each) { return each.slots[slot] == first; })) {
      inside.push_back(first);
      continue;
    }
    const std::int64_t constant = Offset(first).constant;
    std::string column;
    for (const Instance& instance : instances) {
      const Offset offset(instance.slots[slot]);
      append_key(column, offset.symbolic);
      append_key(column, difference(offset.constant, constant));
    }
    const auto [known, is_new] = by_column.try_emplace(std::move(column));
    if (is_new) {
      arguments.push_back(graph.make("argument", {}, {{"index", Expr(std::ssize(by_column) - 1)}}, kNoSite));
      known->second = {arguments.back().results.front(), constant};
      for (Instance& instance : instances) instance.scalars.push_back(instance.slots[slot]);
    }
    inside.push_back(
        Expr::make(Expr::Kind::add, Expr::symbol(known->second.value), difference(constant, known->second.constant)));
  }
  return inside;
}

/// Appends an `argument` for each tensor. It has a shape only if a node other than a copy takes it.
std::unordered_map<Value, Value> take_tensors(const Instance& first, Graph& graph, Block& arguments) {
  std::unordered_map<Value, bool> needs_shape;
  for (const Node& node : first.task->blocks.front()) {
    if (!is_copy(node) && !node.operands.empty()) needs_shape[node.operands.front()] = true;
  }
  std::unordered_map<Value, Value> inside;
  for (const Value tensor : first.tensors) {
    const ir::ValueInfo info = graph.values[tensor];
    const Shape& shape = info.type.shape;
    ir::Attributes attributes{{"index", Expr(std::ssize(inside))},
                              {"dtype", std::string(name(info.type.dtype))},
                              {"rank", Expr(std::ssize(shape))}};
    if (needs_shape[tensor]) attributes.set("shape", ir::Exprs(shape.begin(), shape.end()));
    arguments.push_back(graph.make("argument", {}, std::move(attributes), kNoSite));
    graph.values[inside[tensor] = arguments.back().results.front()].name = info.name;
  }
  return inside;
}

Node make_function(std::int64_t id, std::span<Instance> instances, Graph& graph) {
  Node& first = *instances.front().task;
  Node function = graph.make("function", {}, {{"id", Expr(id)}, {"core", first.attributes.text("core")}}, first.site);
  Block& body = function.blocks.front();
  const auto tensors = take_tensors(instances.front(), graph, body);
  const ir::Exprs slots = take_scalars(instances, graph, body);
  auto next_slot = slots.begin();
  for (Node& node : first.blocks.front()) {
    for (Value& operand : node.operands) {
      if (const auto tensor = tensors.find(operand); tensor != tensors.end()) operand = tensor->second;
    }
    for (auto [key, attribute] : std::vector(node.attributes.all())) {
      const auto fill = [&, &name = key](Expr& expr) {
        if (is_slot(node, name, expr)) expr = *next_slot++;
      };
      if (auto* one = std::get_if<Expr>(&attribute)) fill(*one);
      if (auto* many = std::get_if<ir::Exprs>(&attribute)) std::ranges::for_each(*many, fill);
      node.attributes.set(key, std::move(attribute));
    }
    if (instances.size() > 1) node.attributes.erase("at");  // Each call works on another tile.
    body.push_back(std::move(node));
  }
  return function;
}

}  // namespace
}  // namespace tasks

ir::Graph subgraph_to_function(ir::Graph graph, const Chip& /*chip*/) {
  const tasks::GmTensors gm(graph);
  std::unordered_map<std::string, std::size_t> ids;
  std::vector<std::vector<tasks::Instance>> kinds;
  ir::walk(graph.body, [&](ir::Node& node) {
    if (!node.is("task")) return;
    tasks::Instance instance{&node};
    const std::size_t id = ids.try_emplace(tasks::key_of(instance, graph, gm), ids.size()).first->second;
    kinds.resize(ids.size());
    kinds[id].push_back(std::move(instance));
  });

  ir::Block functions;
  for (std::vector<tasks::Instance>& instances : kinds) {
    const ir::Expr id = std::ssize(functions);
    functions.push_back(tasks::make_function(std::ssize(functions), instances, graph));
    for (tasks::Instance& instance : instances) {
      ir::Node& task = *instance.task;
      ir::Attributes attributes{{"callee", id},
                                {"scalars", std::move(instance.scalars)},
                                {"id", ir::Expr()},
                                {"core", task.attributes.text("core")}};
      task = graph.make("call", std::move(instance.tensors), std::move(attributes), task.site);
    }
  }
  std::int64_t calls = 0;
  ir::walk(graph.body, [&](ir::Node& node) {
    if (node.is("call")) node.attributes.set("id", ir::Expr(calls++));
  });
  graph.body.insert(graph.body.begin(), std::move_iterator(functions.begin()), std::move_iterator(functions.end()));
  return graph;
}

}  // namespace tileprobe::passes
