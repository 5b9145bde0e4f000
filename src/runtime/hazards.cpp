#include "runtime/hazards.h"

#include "base/error.h"

namespace tileprobe::runtime {
namespace {

std::optional<std::int64_t> number_in(const ir::Node& node, std::string_view key) {
  const auto* expr = std::get_if<ir::Expr>(node.attributes.find(key));
  return expr != nullptr ? expr->constant() : std::nullopt;
}

}  // namespace

std::string describe(const ir::Node& node) {
  if (const auto id = number_in(node, "id"); id && node.is("call")) return fmt::format("task {}", *id);
  const auto magic = number_in(node, "magic");
  return fmt::format("`{}`{}", node.operation->name, magic ? fmt::format(" (node {})", *magic) : "");
}

void refuse_node(const ir::Graph& graph, const ir::Node& node, std::string_view cause) {
  const std::vector<Location>& lines = graph.sites.lines(node.site);
  refuse("the machine cannot run `{}`: {}{} {}", graph.name, describe(node),
         lines.empty() ? "" : fmt::format(" at {}:{}", lines.front().file, lines.front().line), cause);
}

void report(const Hazard& hazard, Trace& trace, const Options& options) {
  const Site site = hazard.node->site != kNoSite ? hazard.node->site : hazard.call->site;
  trace.faults.raise(*hazard.check, site, {}, 0, [&] { return hazard.wording; });
  for (Observer* observer : options.observers) observer->found(hazard);
}

}  // namespace tileprobe::runtime
