#include <cmath>

#include <fmt/core.h>

#include "base/utf8.h"
#include "ir/forms/json.h"
#include "ir/operation.h"
#include "ir/spelling.h"

namespace tileprobe::ir {
namespace {

template <typename Items, typename Write>
std::string json_array(const Items& items, const Write& write_item) {
  std::string text = "[";
  for (const auto& item : items) text.append(text.size() > 1 ? ", " : "") += write_item(item);
  return text += ']';
}

template <typename Numbers>
std::string json_numbers(const Numbers& numbers) {
  return json_array(numbers, [](auto number) { return std::to_string(number); });
}

/// A string if the text is printable UTF-8, in which JSON escapes what we escape; otherwise the array of its bytes.
std::string json_text(std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t length = rest[0] == '\n' ? 1 : printable_length(rest);
    if (length == 0) return json_array(text, [](unsigned char byte) { return std::to_string(byte); });
    rest.remove_prefix(length);
  }
  return in_quotes(text);
}

std::string json_expr(const Expr& expr) {
  if (expr.constant()) return std::to_string(*expr.constant());
  if (expr.is_leaf()) return fmt::format(R"(["symbol", {}])", expr.scalar());
  return fmt::format(R"(["{}", {}, {}])", name(expr.kind()), json_expr(expr.left()), json_expr(expr.right()));
}

std::string json_member(const Expr& value) { return R"("integer": )" + json_expr(value); }
std::string json_member(const Exprs& values) { return R"("integers": )" + json_array(values, json_expr); }
std::string json_member(const std::string& text) { return R"("text": )" + json_text(text); }
std::string json_member(double value) {
  return R"("real": )" + (std::isfinite(value) ? spelling(value) : in_quotes(spelling(value)));
}

std::string json_attribute(const Attributes::Entry& entry) {
  const std::string value = std::visit([](const auto& held) { return json_member(held); }, entry.second);
  return fmt::format(R"({{"name": {}, {}}})", json_text(entry.first), value);
}

std::string json_value(const ValueInfo& value) {
  const Type& type = value.type;
  std::string members = R"("scalar": true)";
  if (!type.is_scalar)
    members = fmt::format(R"("dtype": "{}", "shape": {})", name(type.dtype), json_numbers(type.shape));
  if (type.space != Space::global) members += fmt::format(R"(, "space": "{}")", name(type.space));
  if (type.address) members += fmt::format(R"(, "address": {})", *type.address);
  if (!value.name.empty()) members += R"(, "name": )" + json_text(value.name);
  return fmt::format("{{{}}}", members);
}

std::string json_site(const Sites& sites, Site site) {
  const auto line = [](const Location& at) {
    return fmt::format(R"({{"file": {}, "line": {}}})", json_text(at.file), at.line);
  };
  return fmt::format(R"({{"call": {}, "lines": {}}})", json_text(sites.call(site)),
                     json_array(sites.lines(site), line));
}

class JsonWriter {
 public:
  std::string write(const Graph& graph) {
    out_ = fmt::format(R"({{"format": "{}", "version": {}, "name": {}, "site": {}, "parameters": {},)", kFormSignature,
                       kFormVersion, json_text(graph.name), graph.site, json_numbers(graph.parameters));
    out_ += "\n \"values\": ";
    column(graph.values.size(), 2, [&](std::size_t i) { out_ += json_value(graph.values[i]); });
    out_ += ",\n \"sites\": ";
    column(graph.sites.size() - 1, 2, [&](std::size_t i) { out_ += json_site(graph.sites, static_cast<Site>(i + 1)); });
    out_ += ",\n \"body\": ";
    block(graph.body, 2);
    return std::move(out_ += "}\n");
  }

 private:
  /// An array with a line for each item.
  void column(std::size_t count, std::size_t indent, const std::function<void(std::size_t)>& write_item) {
    out_ += '[';
    for (std::size_t i = 0; i < count; ++i) {
      out_.append(i > 0 ? ",\n" : "\n").append(indent, ' ');
      write_item(i);
    }
    out_ += ']';
  }

  void block(const Block& nodes, std::size_t indent) {
    column(nodes.size(), indent, [&](std::size_t i) { node(nodes[i], indent); });
  }

  void node(const Node& node, std::size_t indent) {
    out_ += fmt::format(R"({{"operation": "{}")", node.operation->name);
    if (!node.operands.empty()) out_ += R"(, "operands": )" + json_numbers(node.operands);
    if (!node.results.empty()) out_ += R"(, "results": )" + json_numbers(node.results);
    if (!node.attributes.all().empty())
      out_ += R"(, "attributes": )" + json_array(node.attributes.all(), json_attribute);
    if (node.site != kNoSite) out_ += fmt::format(R"(, "site": {})", node.site);
    for (std::size_t i = 0; i < node.blocks.size(); ++i) {
      out_ += i == 0 ? R"(, "blocks": [)" : ", ";
      block(node.blocks[i], indent + 2);
    }
    out_ += node.blocks.empty() ? "}" : "]}";
  }

  std::string out_;
};

}  // namespace

std::string to_json(const Graph& graph) { return JsonWriter().write(graph); }

}  // namespace tileprobe::ir
