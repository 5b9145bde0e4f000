#include "graphs/excerpt.h"

#include <algorithm>
#include <set>

#include "ir/forms/text.h"

namespace tileprobe::graphs {
namespace {

class Excerpt {
 public:
  explicit Excerpt(const Survey& survey) : survey_(survey), whole_(survey.graph) {}

  ir::Graph of(std::span<const ir::Node> nodes) {
    std::set<std::int64_t> callees;
    for (const ir::Node& node : nodes) {
      if (node.is("call")) callees.insert(node.attributes.integer("callee"));
    }
    for (const std::int64_t callee : callees) part_.body.push_back(copy(*survey_.usage.functions.at(callee)));
    ir::Block own;
    for (const ir::Node& node : nodes) own.push_back(copy(node));
    define_scalars();
    std::ranges::move(own, std::back_inserter(part_.body));
    return std::move(part_);
  }

 private:
  ir::Value define(ir::Value value) {
    const auto& [type, value_name] = whole_.values[value];
    return copies_[value] = part_.add_value(type, value_name);
  }

  ir::Value use(ir::Value value) {
    if (const auto known = copies_.find(value); known != copies_.end()) return known->second;
    const ir::Value outer = define(value);
    if (!whole_.type(value).is_scalar) return part_.parameters.emplace_back(outer);
    part_.values[outer].name = survey_.symbol(value);
    return outer_scalars_.emplace_back(outer);
  }

  ir::Node copy(const ir::Node& node) {
    ir::Node made{node.operation};
    if (node.site != kNoSite)
      made.site = part_.sites.intern(whole_.sites.lines(node.site), whole_.sites.call(node.site));
    for (const ir::Value operand : node.operands) made.operands.push_back(use(operand));
    if (node.is("set_scalar")) variables_.insert(made.operands.front());
    const auto rename = [&](ir::Expr& expr) {
      expr = expr.substituted([&](ir::Value symbol) { return ir::Expr::symbol(use(symbol)); });
    };
    for (auto [key, attribute] : node.attributes.all()) {
      if (auto* one = std::get_if<ir::Expr>(&attribute)) rename(*one);
      if (auto* many = std::get_if<ir::Exprs>(&attribute)) std::ranges::for_each(*many, rename);
      made.attributes.set(key, std::move(attribute));
    }
    for (const ir::Value result : node.results) made.results.push_back(define(result));
    for (const ir::Block& block : node.blocks) {
      ir::Block& inner = made.blocks.emplace_back();
      for (const ir::Node& each : block) inner.push_back(copy(each));
    }
    return made;
  }

  void define_scalars() {
    if (outer_scalars_.empty()) return;
    const ir::Value symbols = part_.add_value({DType::i64, {std::ssize(outer_scalars_)}}, "symbols");
    part_.parameters.push_back(symbols);
    for (std::int64_t i = 0; i < std::ssize(outer_scalars_); ++i) {
      ir::Block& body = part_.body;
      body.push_back(part_.make("element", {symbols}, {{"index", ir::Exprs{i}}}, kNoSite));
      if (variables_.contains(outer_scalars_[i]))
        body.push_back(part_.make("scalar", {}, {{"value", ir::Expr::symbol(body.back().results.front())}}, kNoSite));
      body.back().results = {outer_scalars_[i]};
    }
  }

  const Survey& survey_;
  const ir::Graph& whole_;
  ir::Graph part_;
  std::unordered_map<ir::Value, ir::Value> copies_;
  std::vector<ir::Value> outer_scalars_;
  std::set<ir::Value> variables_;
};

}  // namespace

std::string excerpt_text(std::span<const ir::Node> nodes, const std::string& name, const Survey& survey) {
  ir::Graph part = Excerpt(survey).of(nodes);
  part.name = name;
  return ir::to_text(part);
}

}  // namespace tileprobe::graphs
