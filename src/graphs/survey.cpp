#include "graphs/survey.h"

#include <algorithm>

#include <fmt/core.h>

#include "ir/spelling.h"

namespace tileprobe::graphs {
namespace {

void spell_symbol(std::string_view symbol, JsonArray& into) { into.add(ExprTag::symbol).add(Json::string(symbol)); }

void spell_call(std::string_view callee, int arguments, JsonArray& into) {
  into.add(ExprTag::operation).add(kCallOperator).add(arguments + 1);
  spell_symbol(callee, into);
}

}  // namespace

bool is_between_bodies(const ir::Node& node) { return !node.blocks.empty() && !node.is("task"); }

Survey::Survey(const ir::Graph& graph)
    : graph(graph),
      usage(graph),
      makers_(graph.values.size()),
      homes_(graph.values.size()),
      is_shared_(graph.values.size()) {
  for (const ir::Value parameter : graph.parameters) is_shared_[parameter] = true;
  std::size_t bodies = 1;
  visit(graph.body, bodies, bodies);
}

void Survey::visit(const ir::Block& block, std::size_t& bodies, std::size_t body) {
  for (const ir::Node& node : block) {
    places_.emplace(&node, places_.size());
    for (const ir::Value operand : node.operands) {
      if (homes_[operand] != body) is_shared_[operand] = true;
    }
    for (const ir::Value result : node.results) {
      makers_[result] = &node;
      homes_[result] = body;
      has_spaces |= graph.type(result).space != ir::Space::global;
    }
    if (node.is("view") && node.attributes.has("tobe")) moved_to_[node.operands[0]] = graph.type(node.results[0]).space;
    for (const ir::Block& inner : node.blocks) {
      for (const ir::Node& each : inner) enclosures_[&each] = {&node, &inner - node.blocks.data()};
      visit(inner, bodies, is_between_bodies(node) ? ++bodies : body);
    }
    if (is_between_bodies(node)) body = ++bodies;
  }
}

std::pair<const ir::Node*, std::size_t> Survey::enclosure(const ir::Node& node) const {
  const auto found = enclosures_.find(&node);
  return found != enclosures_.end() ? found->second : std::pair<const ir::Node*, std::size_t>();
}

ir::Space Survey::space_to_be(ir::Value value) const {
  const auto moved = moved_to_.find(value);
  return moved != moved_to_.end() ? moved->second : graph.type(value).space;
}

bool Survey::is_spelt_out(ir::Value scalar) const {
  const ir::Node& maker = *makers_[scalar];
  if (!maker.is("size")) return maker.is("argument");
  const std::string& tensor = graph.values[maker.operands[0]].name;
  const auto is_namesake = [&](ir::Value parameter) { return graph.values[parameter].name == tensor; };
  return makers_[maker.operands[0]] == nullptr && std::ranges::count_if(graph.parameters, is_namesake) == 1;
}

std::string Survey::symbol(ir::Value scalar) const {
  const std::string& given = graph.values[scalar].name;
  return fmt::format("{}_{}", !given.empty() ? given : makers_[scalar]->is("loop") ? "loop_idx" : "sym", scalar);
}

Json Survey::expression(const ir::Expr& expr) const {
  JsonArray array;
  spell(expr, array);
  return array;
}

void Survey::spell(const ir::Expr& expr, JsonArray& into) const {
  if (const auto constant = expr.constant()) {
    into.add(ExprTag::constant).add(static_cast<std::uint64_t>(*constant));
  } else if (!expr.is_leaf()) {
    if (const int code = code_of(operator_codes(), expr.kind()); code >= 0) {
      into.add(ExprTag::operation).add(code);
    } else {
      spell_call(fmt::format("{}{}", kOwnKeyPrefix, name(expr.kind())), 2, into);
    }
    spell(expr.left(), into);
    spell(expr.right(), into);
  } else if (!is_spelt_out(expr.scalar())) {
    spell_symbol(symbol(expr.scalar()), into);
  } else if (const ir::Node& maker = *makers_[expr.scalar()]; maker.is("argument")) {
    spell_call(kGetScalarArgument, 1, into);
    spell(maker.attributes.integer("index"), into);
  } else {
    spell_call(kGetParameterSize, 2, into);
    spell_symbol(std::string(kArgumentPrefix) + graph.values[maker.operands[0]].name, into);
    spell(maker.attributes.integer("axis"), into);
  }
}

}  // namespace tileprobe::graphs
