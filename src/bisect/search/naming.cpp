#include "bisect/search/naming.h"

#include <fmt/core.h>

#include "ir/forms/text.h"

namespace tileprobe::bisect {
namespace {

/// Where a node stands among the nodes, and among the lines of the text form.
struct TextPlace {
  std::size_t index = 0;
  std::size_t line = 2;

  bool seek(const ir::Block& block, const ir::Node& wanted) {
    for (const ir::Node& node : block) {
      if (&node == &wanted) return true;
      ++index;
      ++line;
      for (const ir::Block& inner : node.blocks) {
        if (seek(inner, wanted)) return true;
        ++line;
      }
    }
    return false;
  }
};

std::string line_of(std::string_view text, std::size_t line) {
  while (line-- > 0) text.remove_prefix(text.find('\n') + 1);
  text = text.substr(0, text.find('\n'));
  text.remove_prefix(text.find_first_not_of(' '));
  if (text.ends_with(" {")) text.remove_suffix(2);
  return std::string(text);
}

}  // namespace

std::optional<std::int64_t> magic_of(const ir::Node& node) {
  const auto* magic = std::get_if<ir::Expr>(node.attributes.find("magic"));
  return magic != nullptr ? magic->constant() : std::nullopt;
}

NamedNode named(const ir::Graph& graph, const ir::Node& node, std::string role) {
  TextPlace place;
  place.seek(graph.body, node);
  std::string text = line_of(ir::to_text(graph), place.line);
  if (node.site != kNoSite) text.erase(text.rfind(" @"));
  return {place.index,     std::string(node.operation->name), magic_of(node),
          std::move(text), graph.sites.lines(node.site),      std::move(role)};
}

std::string mention(const ir::Graph& graph, const ir::Node& node) {
  const std::vector<Location>& lines = graph.sites.lines(node.site);
  if (lines.empty()) return fmt::format("`{}`", node.operation->name);
  const std::string& file = lines.front().file;
  return fmt::format("`{}` at {}:{}", node.operation->name, file.substr(file.rfind('/') + 1), lines.front().line);
}

}  // namespace tileprobe::bisect
