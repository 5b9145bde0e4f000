#include "diagnose/retrial/spelling.h"

#include <fmt/core.h>

#include <map>
#include <numeric>

#include "base/error.h"
#include "ir/operation.h"
#include "ir/usage.h"

namespace tileprobe::retrial {

Spelling::Spelling(const ir::Graph& of)
    : graph(of),
      value_names_(of.values.size()),
      sources_(of.values.size()),
      definers_(of.values.size()),
      uses_(of.values.size()) {
  std::iota(sources_.begin(), sources_.end(), 0);
  for (std::size_t i = 0; i < graph.parameters.size(); ++i) value_names_[graph.parameters[i]] = std::to_string(i);
  const ir::Usage usage(graph);
  std::vector<Location> statement;
  std::map<std::string, int> met;  // In that statement.
  ir::walk(graph.body, [&](const ir::Node& node) {
    const std::vector<Location>& lines = lines_of(node);
    if (std::exchange(statement, lines) != lines) met.clear();
    const Location line = lines.empty() ? Location() : lines.front();
    std::string name =
        fmt::format("{}:{} {} {}", line.file, line.line, graph.sites.call(node.site), node.operation->name);
    name += fmt::format(" {}", met[name]++);
    for (std::size_t i = 0; i < node.results.size(); ++i) {
      value_names_[node.results[i]] = fmt::format("{} {}", name, i);
      definers_[node.results[i]] = &node;
    }
    node_names_[&node] = std::move(name);
    if (node.is("bind") && !usage.is_written[node.results[0]] && !usage.is_written[node.operands[0]]) {
      sources_[node.results[0]] = sources_[node.operands[0]];
    } else if (!node.is("size") && !node.is("valid_size")) {
      for (const ir::Value operand : node.operands) ++uses_[sources_[operand]];
    }
  });
}

std::optional<ir::Value> Spelling::outgrown_by(const ir::Node& move, const ir::Graph& changed,
                                               const GraphOutline& outline) const {
  const ir::Node* declaration = definers_[move.operands[0]];
  const ir::Type& type = changed.type(move.operands[1]);
  if (declaration == nullptr || !declaration->is("declare") || changed.type(move.operands[0]) == type)
    return std::nullopt;
  std::vector<ir::Value> behind{move.operands[1]};
  for (std::size_t next = 0; next < behind.size(); ++next) {
    const ir::Node* maker = definers_[behind[next]];
    if (maker == nullptr) continue;
    if (outline.parent(*maker) == outline.parent(move)) {
      std::ranges::copy_if(maker->operands, std::back_inserter(behind),
                           [&](ir::Value operand) { return std::ranges::count(behind, operand) == 0; });
    } else if (const ir::Node* start = definer(behind[next]); start != nullptr && start->is("full") &&
                                                              changed.type(behind[next]) == type &&
                                                              lines_of(*start) != lines_of(move)) {
      return behind[next];
    }
  }
  return std::nullopt;
}

std::optional<ir::Graph> Spelling::with(const Change& change) const {
  std::map<std::string_view, ir::Value> defined;
  for (const ir::Value parameter : graph.parameters) defined[name_of(parameter)] = parameter;
  const Latest latest = [&](const std::string& name) {
    const auto found = defined.find(name);
    return found == defined.end() ? std::nullopt : std::optional(found->second);
  };
  const GraphOutline outline(graph);
  bool has_changed = false;
  std::map<ir::Value, ir::Value> rejoined;
  const auto edit = [&](const ir::Node& original, ir::Node& node, ir::Graph& result, ir::Block&) {
    // A loop is edited after its body, in which its index is known already.
    for (const ir::Node* outer = outline.parent(original); outer != nullptr; outer = outline.parent(*outer)) {
      for (const ir::Value value : outer->results) defined[value_names_[value]] = value;
    }
    has_changed |= change(*this, latest, original, node);
    if (has_changed && node.is("move")) {
      if (const auto first = outgrown_by(original, result, outline)) rejoined[node.operands[0]] = *first;
    }
    for (ir::Value& operand : node.operands) operand = rejoined.contains(operand) ? rejoined.at(operand) : operand;
    if (has_changed && node.blocks.empty()) {
      const ir::Types types = ir::infer(*node.operation, result, node.operands, node.attributes);
      for (std::size_t i = 0; i < node.results.size(); ++i) result.values[node.results[i]].type = types.at(i);
    }
    for (const ir::Value value : node.results) defined[value_names_[value]] = value;
    return ir::Block{};
  };
  try {
    ir::Graph result = edited(graph, edit);
    return has_changed ? std::optional(std::move(result)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace tileprobe::retrial
