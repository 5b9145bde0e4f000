#include "ir/well_formed.h"

#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "ir/builder.h"
#include "ir/operation.h"
#include "ir/spelling.h"

namespace tileprobe::ir {
namespace {

/// No shape rule says where a value lies: a pass does.
bool same_but_for_place(const Type& a, const Type& b) {
  return a.is_scalar == b.is_scalar && a.dtype == b.dtype && a.shape == b.shape;
}

class Verifier {
 public:
  explicit Verifier(const Graph& graph) : graph_(graph), definers_(graph.values.size()), homes_(graph.values.size()) {}

  std::optional<Flaw> run() {
    try {
      check_site(graph_.site);
      for (std::size_t i = 0; i < graph_.parameters.size(); ++i) check_parameter(i);
      check_block(graph_.body, 0);
    } catch (const InputError& cause) {
      if (node_ == nullptr) return Flaw{std::nullopt, cause.what()};
      return Flaw{nodes_ - 1, fmt::format("node {} ({}): {}", nodes_ - 1, describe_node(), cause.what())};
    }
    return std::nullopt;
  }

 private:
  /// The operation that defined a value: null for a parameter, absent if there has been none.
  using Definer = std::optional<const Operation*>;

  [[nodiscard]] std::string describe_node() const {
    const std::string what = node_->operation != nullptr ? fmt::format("`{}`", node_->operation->name) : "unknown";
    if (!graph_.sites.has(node_->site) || graph_.sites.lines(node_->site).empty()) return what;
    const Location& location = graph_.sites.lines(node_->site).front();
    return fmt::format("{}, {}:{}", what, escaped(location.file), location.line);
  }

  void check_site(Site site) const {
    if (!graph_.sites.has(site)) refuse("its site is not among the graph's sites");
  }

  void check_parameter(std::size_t index) {
    define(graph_.parameters[index], "parameter", index);
    if (graph_.type(graph_.parameters[index]).is_scalar) refuse("its parameter {} is a scalar, not a tensor", index);
  }

  void check_block(const Block& block, int depth) {
    for (const Node& node : block) {
      node_ = &node;
      if (++nodes_ > Builder::kMaxNodes) refuse("the graph has more nodes than the limit of {}", Builder::kMaxNodes);
      if (node.operation == nullptr) refuse("it has no operation");
      check_site(node.site);
      check_operands(node);
      check_attributes(node.attributes);
      check_results(node);
      if (std::ssize(node.blocks) != node.operation->blocks)
        refuse("it has {} blocks, but needs {}", node.blocks.size(), node.operation->blocks);
      if (!node.blocks.empty() && depth >= Graph::kMaxNesting)
        refuse("its blocks are nested deeper than the limit of {}", Graph::kMaxNesting);
      check_place(node, block, depth);
      if (node.is("call")) check_call(node);
      if (node.is("function")) {
        check_function(node);
      } else {
        for (const Block& inner : node.blocks) check_block(inner, depth + 1);
      }
    }
  }

  void check_place(const Node& node, const Block& block, int depth) const {
    if (node.is("function") && depth > 0) refuse("a function must stand in the graph's own block");
    if (function_ && (node.is("call") || !node.blocks.empty())) refuse("a function has neither calls nor blocks");
    if (node.is("argument") && (!function_ || (&node != block.data() && !(&node)[-1].is("argument"))))
      refuse("arguments must stand at the start of a function");
  }

  void check_function(const Node& function) {
    function_ = function.attributes.integer("id");
    if (!functions_.emplace(*function_, &function).second) refuse("there is a function {} already", *function_);
    check_block(function.blocks.front(), 1);
    function_.reset();
  }

  void check_call(const Node& call) const {
    const auto callee = functions_.find(call.attributes.integer("callee"));
    if (callee == functions_.end()) refuse("no function {} stands before it", call.attributes.integer("callee"));
    for (const Node& argument : arguments_of(callee->second->blocks.front())) {
      const Type& wanted = graph_.type(argument.results.front());
      const std::size_t index = argument.attributes.integer("index");
      if (index >= (wanted.is_scalar ? call.attributes.exprs("scalars").size() : call.operands.size()))
        refuse("it lacks the function's {} {}", wanted.is_scalar ? "scalar" : "tensor", index);
      if (wanted.is_scalar) continue;
      const Type& given = graph_.type(call.operands[index]);
      if (!wanted.admits(given.dtype, given.shape))
        refuse("its operand {} is {}, but the function takes {}", index, spelling(given), spelling(wanted));
    }
  }

  void check_operands(const Node& node) const {
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const Value operand = node.operands[i];
      if (!is_defined(operand)) refuse("its operand {} is not defined before it", i);
      if (node.is("set_scalar") && *definers_[operand] != find_operation("scalar"))
        refuse("its operand {} was not made by `scalar`", i);
    }
  }

  void check_attributes(const Attributes& attributes) const {
    if (attributes.all().size() > kMaxAttributes) refuse("it has more attributes than the limit of {}", kMaxAttributes);
    std::unordered_set<std::string_view> keys;
    for (const auto& [key, value] : attributes.all()) {
      if (!keys.insert(key).second) refuse("it has the attribute {} twice", in_quotes(key));
    }
    attributes.for_each_symbol([&](Value symbol) {
      if (!is_defined(symbol)) refuse("an attribute uses a symbol that is not defined before it");
    });
  }

  /// `infer` also sees to the number of operands, and to scalars and tensors being in their places.
  void check_results(const Node& node) {
    const Types inferred = infer(*node.operation, graph_, node.operands, node.attributes);
    if (node.results.size() != inferred.size())
      refuse("it has {} results, but gives {}", node.results.size(), inferred.size());
    for (std::size_t i = 0; i < inferred.size(); ++i) {
      define(node.results[i], "result", i);
      const Type& stated = graph_.type(node.results[i]);
      if (!same_but_for_place(stated, inferred[i]))
        refuse("its result {} is said to be {}, but is {}", i, spelling(stated), spelling(inferred[i]));
    }
  }

  /// A function sees its own values alone, and nothing else sees them.
  [[nodiscard]] bool is_defined(Value value) const {
    return value < definers_.size() && definers_[value] && homes_[value] == function_;
  }

  void define(Value value, const char* role, std::size_t index) {
    if (value >= definers_.size()) refuse("its {} {} is not among the graph's values", role, index);
    if (definers_[value]) refuse("its {} {} is a value that is already defined", role, index);
    require_sound(graph_.type(value));
    definers_[value] = node_ != nullptr ? node_->operation : nullptr;
    homes_[value] = function_;
  }

  const Graph& graph_;
  std::vector<Definer> definers_;
  std::vector<std::optional<std::int64_t>> homes_;  // The function that defines each value, if one does.
  std::optional<std::int64_t> function_;
  std::unordered_map<std::int64_t, const Node*> functions_;
  const Node* node_ = nullptr;
  std::size_t nodes_ = 0;
};

}  // namespace

std::optional<Flaw> find_flaw(const Graph& graph) { return Verifier(graph).run(); }

void require_well_formed(const Graph& graph) {
  if (const auto flaw = find_flaw(graph))
    refuse("the graph {} is not well formed: {}", in_quotes(graph.name), flaw->message);
}

void require_sound(const Type& type) {
  if (type.is_scalar && type != Type::scalar()) refuse("a scalar has no dtype, shape or place of its own");
  if (type.address && *type.address < 0) refuse("the type {} has a negative address", spelling(type));
  check_shape(type.shape);
}

}  // namespace tileprobe::ir
