#include <unordered_map>

#include <fmt/core.h>

#include "ir/forms/syntax.h"
#include "ir/forms/text.h"
#include "ir/operation.h"
#include "ir/spelling.h"

namespace tileprobe::ir {
namespace {

std::string word_or_quoted(std::string_view text) { return is_word(text) ? std::string(text) : in_quotes(text); }

class TextWriter {
 public:
  explicit TextWriter(const Graph& graph) : graph_(graph), labels_(graph.values.size()) {}

  std::string write() {
    out_ = fmt::format("{} {}\ngraph {}(", kFormSignature, kFormVersion, word_or_quoted(graph_.name));
    list(graph_.parameters, [&](Value value) { out_ += define(value) + ": " + spelling(graph_.type(value)); });
    out_ += ')';
    site(graph_.site);
    block(graph_.body, 0);
    out_ += '\n';
    for (Site number = 1; graph_.sites.has(number); ++number) site_entry(number);
    return std::move(out_);
  }

 private:
  template <typename Items, typename Write>
  void list(const Items& items, const Write& write_item) {
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (i > 0) out_ += ", ";
      write_item(items[i]);
    }
  }

  /// "%7" for the eighth value if it has no name; "%x" for the first that is named x, and "%x.1" for the next.
  const std::string& define(Value value) {
    const std::string& value_name = graph_.values[value].name;
    std::string& label = labels_[value];
    label = '%';
    label += value_name.empty() ? std::to_string(defined_) : word_or_quoted(value_name);
    ++defined_;
    if (const std::size_t earlier = value_name.empty() ? 0 : namesakes_[value_name]++; earlier > 0)
      label += fmt::format(".{}", earlier);
    return label;
  }

  void block(const Block& nodes, std::size_t indent) {
    out_ += " {\n";
    for (const Node& each : nodes) node(each, indent + 2);
    out_.append(indent, ' ') += '}';
  }

  void node(const Node& node, std::size_t indent) {
    out_.append(indent, ' ');
    list(node.results, [&](Value value) { out_ += define(value); });
    if (!node.results.empty()) out_ += " = ";
    out_ += node.operation->name;
    const char* separator = " ";
    for (const Value operand : node.operands) out_.append(std::exchange(separator, ", ")) += labels_[operand];
    for (const auto& [key, value] : node.attributes.all()) {
      out_.append(std::exchange(separator, ", ")).append(word_or_quoted(key)) += '=';
      std::visit([&](const auto& held) { attribute(held); }, value);
    }
    if (!node.results.empty()) out_ += " : ";
    list(node.results, [&](Value value) { out_ += spelling(graph_.type(value)); });
    site(node.site);
    for (std::size_t i = 0; i < node.blocks.size(); ++i) {
      if (i > 0) out_ += " else";
      block(node.blocks[i], indent);
    }
    out_ += '\n';
  }

  void attribute(double value) { out_ += spelling(value); }
  void attribute(const std::string& text) { out_ += word_or_quoted(text); }
  void attribute(const Expr& value) { expression(value, 0); }
  void attribute(const Exprs& values) {
    out_ += '[';
    list(values, [&](const Expr& value) { expression(value, 0); });
    out_ += ']';
  }

  /// In brackets if it binds less tightly than `precedence`.
  void expression(const Expr& expr, int precedence) {
    if (expr.is_leaf()) {
      out_ += expr.constant() ? std::to_string(*expr.constant()) : labels_[expr.scalar()];
      return;
    }
    const Infix* infix = std::ranges::find(kInfixes, expr.kind(), &Infix::kind);
    const bool is_call = infix == std::end(kInfixes);
    const bool has_brackets = is_call || infix->precedence < precedence;
    if (is_call) out_ += name(expr.kind());
    if (has_brackets) out_ += '(';
    expression(expr.left(), is_call ? 0 : infix->precedence);
    out_ += is_call ? ", " : fmt::format(" {} ", infix->sign);
    expression(expr.right(), is_call ? 0 : infix->precedence + 1);
    if (has_brackets) out_ += ')';
  }

  void site(Site number) {
    if (number != kNoSite) out_ += fmt::format(" @{}", number);
  }

  void site_entry(Site number) {
    out_ += fmt::format("@{} = {}", number, word_or_quoted(graph_.sites.call(number)));
    if (!graph_.sites.lines(number).empty()) out_ += ' ';
    list(graph_.sites.lines(number),
         [&](const Location& at) { out_ += fmt::format("{}:{}", in_quotes(at.file), at.line); });
    out_ += '\n';
  }

  const Graph& graph_;
  std::vector<std::string> labels_;
  std::unordered_map<std::string_view, std::size_t> namesakes_;
  std::size_t defined_ = 0;
  std::string out_;
};

}  // namespace

std::string to_text(const Graph& graph) { return TextWriter(graph).write(); }

}  // namespace tileprobe::ir
