#include "report/text.h"

#include <fmt/core.h>

#include "report/alignment.h"
#include "report/analysis.h"
#include "report/excerpt.h"
#include "report/experiments.h"
#include "report/reproduction.h"
#include "report/sightings.h"
#include "report/stages.h"
#include "report/verdict.h"

namespace tileprobe {
namespace {

// The JSON report holds all of them.
constexpr std::size_t kMostAnalyses = 5;
constexpr std::size_t kMostBriefMismatches = 50;
constexpr std::size_t kMostMatches = 3;

Ink ink_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::pass:
    case Verdict::acceptable:
      return Ink::green;
    case Verdict::bug:
      return Ink::red;
    case Verdict::inconclusive:
      return Ink::yellow;
  }
  return Ink::plain;
}

void add_finding(Page& page, const Finding& finding, std::string_view severity, Ink ink) {
  page.heading(fmt::format("{}[{}]", severity, name(finding.cause)), ink, finding.message);
  if (std::vector<Label> labels = labels_of(finding); !labels.empty()) {
    add_excerpt(page, std::move(labels), ink);
    for (const Location& caller : finding.callers)
      page.line(page.paint(Ink::faint, "  called from " + page.place(caller)));
    page.gap();
  }
  page.field("seen", finding.seen);
  page.field("fix", finding.fix);
  if (finding.confirmed) {
    page.field("confirmed", finding.experiment.empty() ? "yes" : finding.experiment);
  } else {
    page.field("tried", finding.experiment);
  }
}

void add_diff(Page& page, std::string_view patch) {
  for (std::size_t end = 0; (end = patch.find('\n')) != patch.npos; patch.remove_prefix(end + 1)) {
    std::string_view line = patch.substr(0, end);
    if (line.ends_with('\r')) line.remove_suffix(1);
    const bool is_head = line.starts_with("--- ") || line.starts_with("+++ ") || line.starts_with('@');
    const Ink ink = line.starts_with('+') ? Ink::green : line.starts_with('-') ? Ink::red : Ink::plain;
    page.line("  " + page.paint(is_head ? Ink::faint : ink, line));
  }
}

/// One patch mends all the findings, so it is shown once.
void add_patch(Page& page, std::string_view patch) {
  if (patch.empty()) return;
  page.heading("patch", Ink::green, "with this edit, the whole test passes and the checks find no fault");
  add_diff(page, patch);
}

void add_findings(Page& page, const Report& report) {
  const bool harmless = report.verdict == Verdict::acceptable;
  for (const Finding& finding : report.findings) {
    const std::string_view severity = harmless ? "acceptable" : report.verdict == Verdict::bug ? "bug" : "suspected";
    add_finding(page, finding, severity, ink_of(report.verdict));
    if (const std::string_view diff = diff_of(finding); !diff.empty()) {
      page.heading("diff", Ink::blue, "what the pass did there");
      add_diff(page, diff);
    }
  }
  if (!report.findings.empty()) add_patch(page, report.findings.front().patch);
}

void add_comparisons(Page& page, const std::vector<ComparisonResult>& results) {
  std::vector<const ComparisonResult*> failed;
  std::vector<const ComparisonResult*> passed;
  for (const ComparisonResult& result : results) (needs_attention(result) ? failed : passed).push_back(&result);

  const std::size_t shown = std::min(failed.size(), kMostAnalyses + kMostBriefMismatches);
  for (std::size_t i = 0; i < shown; ++i) {
    if (i == kMostAnalyses) page.gap();
    (i < kMostAnalyses ? add_analysis : add_brief_analysis)(page, *failed[i]);
  }
  if (shown < failed.size()) page.line(fmt::format("and {} more, which the JSON report lists", failed.size() - shown));

  page.gap();
  if (passed.size() > kMostMatches) {
    page.line(fmt::format("{}: {} comparisons pass", page.paint(Ink::green, "match"), passed.size()));
  } else {
    for (const ComparisonResult* result : passed) add_brief_analysis(page, *result);
  }
}

void add_obstacle(Page& page, const Obstacle& obstacle) {
  page.heading(fmt::format("error[{}]", obstacle.kind), Ink::yellow, obstacle.message);
  if (obstacle.location) add_excerpt(page, {{.location = *obstacle.location, .primary = true}}, Ink::yellow);
}

void add_assumptions(Page& page, const std::vector<std::string>& assumptions) {
  page.gap();
  for (std::size_t i = 0; i < assumptions.size(); ++i) {
    const std::string margin(9, ' ');
    page.hanging(i == 0 ? page.paint(Ink::faint, "assumed: ") : margin, margin, margin.size(), assumptions[i],
                 Ink::faint);
  }
}

}  // namespace

std::string to_text(const Report& report, const TextOptions& options) {
  Page page(options);
  add_sightings(page, report.watched);
  add_stages(page, report.stages);
  if (report.network) add_alignment(page, *report.network);
  add_findings(page, report);
  add_comparisons(page, report.comparisons);
  add_experiments(page, report);
  for (const Obstacle& obstacle : report.obstacles) add_obstacle(page, obstacle);
  for (const Finding& note : report.notes) add_finding(page, note, "note", Ink::yellow);
  if (!report.suppressed.empty()) page.gap();
  for (const Finding& finding : report.suppressed) {
    const std::string place = finding.location ? " at " + page.place(*finding.location) : "";
    page.line(page.paint(Ink::faint, fmt::format("suppressed: {}{}", name(finding.cause), place)));
  }
  add_reproduction(page, report);
  add_assumptions(page, report.assumptions);
  page.gap();
  page.line("verdict: " + page.paint(ink_of(report.verdict), name(report.verdict)));
  if (!report.summary.empty()) page.hanging("  ", "  ", 2, report.summary, Ink::bold);
  return page.text();
}

std::string to_text(const ComparisonResult& result, const TextOptions& options) {
  Page page(options);
  add_analysis(page, result);
  return page.text();
}

}  // namespace tileprobe
