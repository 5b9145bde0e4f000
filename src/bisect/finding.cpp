#include "bisect/finding.h"

#include <fmt/core.h>

namespace tileprobe::bisect {
namespace {

std::string listed(std::span<const std::string> items) {
  std::string text;
  for (const std::string& item : items) text.append(text.empty() ? "" : "; ") += item;
  return text;
}

void add_culprit(Finding& finding, const Culprit& culprit) {
  const NamedNode& node = culprit.node;
  finding.message += fmt::format(": `{}` {}", node.operation, node.role);
  finding.label = node.role;
  if (!node.lines.empty()) {
    finding.location = node.lines.front();
    finding.callers.assign(node.lines.begin() + 1, node.lines.end());
  }
  finding.seen += fmt::format(". The first wrong node is node {} {} the pass{}: {}", node.index,
                              culprit.is_missing ? "before" : "after",
                              culprit.moment.empty() ? "" : ", at " + culprit.moment, node.text);
  if (!culprit.inputs.empty()) finding.seen += ". Its inputs: " + listed(culprit.inputs);

  Evidence& evidence = finding.evidence;
  evidence.emplace_back("node", static_cast<std::int64_t>(node.index));
  evidence.emplace_back("operation", node.operation);
  if (node.magic) evidence.emplace_back("magic", *node.magic);
  evidence.emplace_back("text", node.text);
  evidence.emplace_back("inputs", listed(culprit.inputs));
  if (culprit.is_missing) evidence.emplace_back("missing", std::int64_t{1});
  if (!culprit.moment.empty()) evidence.emplace_back("moment", culprit.moment);
  if (!culprit.check.empty()) evidence.emplace_back("check", culprit.check);
  for (const NamedNode& other : culprit.related) {
    finding.seen += fmt::format(". Node {} {}: {}", other.index, other.role, other.text);
    if (!other.lines.empty() && other.lines.front() != finding.location)
      finding.related.push_back({other.lines.front(), other.role});
  }
  if (!culprit.related.empty() && culprit.related.front().magic)
    evidence.emplace_back("other_magic", *culprit.related.front().magic);
}

}  // namespace

Finding finding_of(std::span<const Stage> stages, std::span<const Outcome> outcomes, std::size_t stage) {
  const Outcome& outcome = outcomes[stage];
  const std::string &pass = stages[stage].name, &earlier = stages[outcome.against].name;
  const ir::Graph& graph = *stages[stage].graph;
  // Any pass in between that could not be run may as well be the one.
  const bool is_sure = outcome.against + 1 == stage;
  Finding finding{
      .cause = Cause::compiler_pass,
      .message = fmt::format("the pass {}{} changes what `{}` computes", pass,
                             is_sure ? "" : fmt::format(", or another since {},", earlier), graph.name),
      .label = "is miscompiled",
      .seen = outcome.detail,
      .confirmed = true,
      .experiment = fmt::format("both stages ran on the same inputs: {} is right, and {} is not", earlier, pass),
      .evidence = {{"kernel", graph.name}, {"pass", pass}, {"against", earlier}}};
  if (const auto& lines = graph.sites.lines(graph.site); !lines.empty()) finding.location = lines.front();
  if (outcome.culprit) add_culprit(finding, *outcome.culprit);
  return finding;
}

}  // namespace tileprobe::bisect
