#include "driver/pl_dumps/dump_finding.h"

#include <fmt/core.h>

#include <algorithm>

#include "driver/pl_dumps/dump_diff.h"

namespace tileprobe::driver {
namespace {

std::string statement_at(const Dump& dump, int line) {
  std::string_view text = dump.text;
  while (--line > 0) text.remove_prefix(text.find('\n') + 1);
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return std::string(text.substr(0, text.find_first_of("\r\n")));
}

/// Without the type that it assigns, which takes up most of it.
std::string briefly(std::string statement) {
  const std::size_t colon = statement.find(": pl."), equals = statement.find("] = ");
  if (colon < equals && equals != std::string::npos) statement.erase(colon, equals + 1 - colon);
  return statement;
}

void add_statement(Finding& finding, const bisect::Culprit& culprit, const Dump& dump) {
  const bisect::NamedNode& node = culprit.node;
  const Location& place = node.lines.front();
  const std::string statement = statement_at(dump, place.line);
  finding.message += culprit.check.empty() ? fmt::format(": line {} of {}.py {}", place.line, dump.stem, node.role)
                                           : ": " + finding.seen.substr(0, finding.seen.find("; "));
  finding.location = place;
  finding.label = node.role;
  finding.callers.assign(node.lines.begin() + 1, node.lines.end());
  finding.seen += fmt::format(". The first wrong statement{}{} is `{}`", culprit.is_missing ? ", before the pass," : "",
                              culprit.moment.empty() ? "" : " (at " + culprit.moment + ")", briefly(statement));
  finding.evidence.emplace_back("statement", statement);
  if (!culprit.moment.empty()) finding.evidence.emplace_back("moment", culprit.moment);
  if (!culprit.check.empty()) finding.evidence.emplace_back("check", culprit.check);
  if (culprit.is_missing) finding.evidence.emplace_back("missing", std::int64_t{1});
  for (const bisect::NamedNode& other : culprit.related) {
    if (!other.lines.empty() && other.lines.front() != place)
      finding.related.push_back({other.lines.front(), other.role});
  }
  for (const Location& source : culprit.sources) {
    if (source != place && std::ranges::count(finding.related, source, &Related::location) == 0)
      finding.related.push_back({source, "gives it an operand"});
  }
}

}  // namespace

Finding dump_finding(const DumpSignature& signature, std::span<const Dump> dumps,
                     std::span<const bisect::Outcome> outcomes, std::size_t stage) {
  const bisect::Outcome& outcome = outcomes[stage];
  const Dump &dump = dumps[stage], &earlier = dumps[outcome.against];
  // Any pass in between whose dump could not be run may as well be the one.
  const bool is_sure = outcome.against + 1 == stage;
  Finding finding{
      .cause = Cause::compiler_pass,
      .message = fmt::format("the pass {}{} changes what `{}` computes", dump.pass,
                             is_sure ? "" : fmt::format(", or another since {}.py,", earlier.stem), signature.entry),
      .location = Location{dump.path, 1},
      .label = "is the first wrong dump",
      .seen = outcome.detail,
      .fix = fmt::format("report it to the compiler's authors, with {}.py and {}.py; the kernel is not at fault",
                         earlier.stem, dump.stem),
      .confirmed = true,
      .experiment = fmt::format("both dumps ran on the same inputs: {}.py computes what the source does, and {}.py "
                                "does not",
                                earlier.stem, dump.stem),
      .evidence = {{"kernel", signature.entry}, {"pass", dump.pass}, {"stage", dump.stem}, {"against", earlier.stem}}};
  if (outcome.culprit && !outcome.culprit->node.lines.empty())
    add_statement(finding, *outcome.culprit, outcome.culprit->is_missing ? earlier : dump);
  std::vector<Location> focus{*finding.location};
  for (const Related& other : finding.related) focus.push_back(other.location);
  finding.evidence.emplace_back("diff", diff_around(earlier, dump, focus));
  return finding;
}

}  // namespace tileprobe::driver
