#include "passes/auto_cast.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "ir/operation.h"

namespace tileprobe::passes {
namespace {

using ir::Block;
using ir::Graph;
using ir::Node;
using ir::Value;

enum class Lacking : std::uint8_t { nowhere, before_950, everywhere };

/// On which platforms an operation has no form for each 16-bit type.
struct Gap {
  std::string_view operation;
  Lacking bf16;
  Lacking fp16 = Lacking::nowhere;
};

using enum Lacking;

// `log` and `rsqrt` are absent because PyPTO casts their operands and results itself, and such casts stay.
// clang-format off
constexpr Gap kGaps[] = {
    {"add",        everywhere, everywhere},
    {"sub",        everywhere, everywhere},
    {"mul",        everywhere, everywhere},
    {"neg",        everywhere, everywhere},
    {"fmod",       everywhere, before_950},
    {"div",        everywhere},
    {"remainder",  everywhere},
    {"reciprocal", everywhere},
    {"sqrt",       everywhere},
    {"exp",        everywhere},
    {"abs",        everywhere},
    {"sign",       everywhere},
    {"relu",       everywhere},
    {"leaky_relu", everywhere},
    {"reduce",     everywhere},
    {"arg_reduce", everywhere},
    {"max",        before_950},
    {"min",        before_950},
    {"where",      before_950},
    {"copysign",   before_950},
    {"floor_div",  before_950},
};
// clang-format on

/// The fp32 values that stand for 16-bit ones at a point of a block. Nothing ever writes into such a twin.
class Twins {
 public:
  explicit Twins(const Twins* outer = nullptr) : outer_(outer) {}

  [[nodiscard]] std::optional<Value> find(Value value) const {
    if (const auto own = twins_.find(value); own != twins_.end()) return own->second;
    return outer_ != nullptr ? outer_->find(value) : std::nullopt;
  }

  void set(Value value, std::optional<Value> twin) { twins_[value] = twin; }

 private:
  const Twins* outer_;
  std::unordered_map<Value, std::optional<Value>> twins_;
};

class AutoCast {
 public:
  AutoCast(Graph& graph, bool is_950) : graph_(graph), is_950_(is_950), next_alias_(graph.values.size()) {
    std::iota(next_alias_.begin(), next_alias_.end(), 0);
    ir::walk(graph.body, [&](const Node& node) {
      if (node.is("alias")) std::swap(next_alias_[node.operands[0]], next_alias_[node.results[0]]);
    });
  }

  void run() {
    rewrite(graph_.body, Twins());
    readers_.resize(graph_.values.size());
    ir::walk(graph_.body, [&](const Node& node) {
      for (const Value operand : node.operands) ++readers_[operand];
    });
    drop_unread(graph_.body);
  }

 private:
  [[nodiscard]] bool is_half(Value value) const {
    const DType dtype = graph_.type(value).dtype;
    return dtype == DType::f16 || dtype == DType::bf16;
  }

  [[nodiscard]] bool needs_fp32(const Node& node) const {
    const auto half = std::ranges::find_if(node.operands, [&](Value operand) { return is_half(operand); });
    if (half == node.operands.end()) return false;
    const Gap* gap = std::ranges::find(kGaps, node.operation->name, &Gap::operation);
    if (gap == std::end(kGaps)) return false;
    const Lacking lacking = graph_.type(*half).dtype == DType::f16 ? gap->fp16 : gap->bf16;
    return lacking == everywhere || (lacking == before_950 && !is_950_);
  }

  Value new_twin(Value value) {
    ir::ValueInfo info = graph_.values[value];
    info.type.dtype = DType::f32;
    return graph_.add_value(std::move(info.type), std::move(info.name));
  }

  Node implied_cast(Value to, Value from, const Node& cause) {
    ir::Attributes attributes{{"dtype", std::string(name(graph_.type(to).dtype))}, {"implied", ir::Expr(1)}};
    if (const ir::Attribute* tile = cause.attributes.find("vec_tile")) attributes.set("vec_tile", *tile);
    droppable_.insert(to);
    return {ir::find_operation("cast"), {from}, {to}, std::move(attributes), {}, cause.site};
  }

  void add_in_fp32(Node node, Twins& twins, Block& into) {
    for (Value& operand : node.operands) {
      if (!is_half(operand)) continue;
      if (!twins.find(operand)) {
        into.push_back(implied_cast(new_twin(operand), operand, node));
        twins.set(operand, into.back().results[0]);
      }
      operand = twins.find(operand).value_or(operand);
    }
    Block roundings;
    for (Value& result : node.results) {
      if (!is_half(result)) continue;
      const Value twin = new_twin(result);
      roundings.push_back(implied_cast(result, twin, node));
      twins.set(std::exchange(result, twin), twin);
    }
    into.push_back(std::move(node));
    std::ranges::move(roundings, std::back_inserter(into));
  }

  /// Made beside the original, where any symbols in it have the same values.
  Node scalar_in_fp32(Node full, Twins& twins) {
    const Value original = full.results[0], twin = new_twin(original);
    full.results = {twin};
    full.attributes.set("dtype", std::string(name(DType::f32)));
    twins.set(original, twin);
    droppable_.insert({original, twin});
    return full;
  }

  /// Drops the twins that a node, or anything inside it, makes out of date.
  void forget_written(const Node& node, Twins& twins) const {
    if (node.is("loop")) {
      twins = Twins();  // What comes before a loop and what comes after it are compiled apart.
    } else if (node.operation->writes_operand) {
      Value alias = node.operands[0];
      do {
        twins.set(alias, std::nullopt);
        alias = next_alias_[alias];
      } while (alias != node.operands[0]);
    } else {
      for (const Block& arm : node.blocks) {
        for (const Node& inner : arm) forget_written(inner, twins);
      }
    }
  }

  void add_as_it_is(Node node, Twins& twins, Block& into) {
    const bool copies = node.is("bind") || node.is("move");
    const std::optional<Value> twin = copies ? twins.find(node.operands.back()) : std::nullopt;
    for (Block& inner : node.blocks) rewrite(inner, Twins(node.is("if") ? &twins : nullptr));
    forget_written(node, twins);
    if (twin) {
      const Value copy = node.is("bind") ? node.results[0] : node.operands[0];
      if (graph_.type(copy) == graph_.type(node.operands.back())) twins.set(copy, twin);
      // One that hides a parameter's name is evidence of a mistake, even if nothing reads it.
      if (node.is("bind") && !node.attributes.has("shadows")) droppable_.insert(copy);
    } else if (node.is("full") && is_half(node.results[0]) && graph_.type(node.results[0]).shape.empty()) {
      into.push_back(scalar_in_fp32(node, twins));
    }
    into.push_back(std::move(node));
  }

  void rewrite(Block& block, Twins twins) {
    for (Node& node : std::exchange(block, {})) {
      if (needs_fp32(node)) {
        add_in_fp32(std::move(node), twins, block);
      } else {
        add_as_it_is(std::move(node), twins, block);
      }
    }
  }

  /// From the end, so that what only a dropped node read goes too.
  void drop_unread(Block& block) {
    for (auto node = block.rbegin(); node != block.rend(); ++node) {
      std::for_each(node->blocks.rbegin(), node->blocks.rend(), [&](Block& inner) { drop_unread(inner); });
      if (node->results.empty() || readers_[node->results[0]] > 0 || !droppable_.contains(node->results[0])) continue;
      for (const Value operand : node->operands) --readers_[operand];
      node->operation = nullptr;
    }
    std::erase_if(block, [](const Node& node) { return node.operation == nullptr; });
  }

  Graph& graph_;
  bool is_950_;
  std::vector<Value> next_alias_;  ///< Links the values that share memory into rings.
  std::unordered_set<Value> droppable_;
  std::vector<std::size_t> readers_;
};

}  // namespace

Graph auto_cast(Graph graph, bool is_950) {
  AutoCast(graph, is_950).run();
  return graph;
}

}  // namespace tileprobe::passes
