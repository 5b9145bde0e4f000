#include "report/markdown.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/analysis.h"
#include "report/excerpt.h"
#include "report/lore.h"
#include "report/printable.h"
#include "report/stages.h"
#include "report/verdict.h"

namespace tileprobe {
namespace {

constexpr std::size_t kMostProblems = 5;

/// Names between backticks stay code, where nothing is markup. A backtick without a partner is escaped with the rest.
std::string prose(std::string_view raw) {
  const std::string text = printable(raw);
  std::string safe;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::size_t close = text[i] == '`' ? text.find('`', i + 1) : std::string::npos;
    if (close != std::string::npos && close > i + 1 && text[close + 1] != '`') {
      safe += text.substr(i, close - i + 1);
      i = close;
      continue;
    }
    if (std::string_view("\\`*_[]<>&#|~$!").find(text[i]) != std::string_view::npos) safe += '\\';
    safe += text[i];
  }
  return safe;
}

std::string as_sentence(std::string_view raw) {
  std::string text = prose(raw);
  if (text.empty()) return text;
  text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text.ends_with('.') ? text : text + '.';
}

/// The fence is longer than any run of backticks in the code.
std::string fenced(std::string_view code, std::string_view language) {
  std::string fence = "```";
  while (code.find(fence) != std::string_view::npos) fence += '`';
  return fmt::format("{0}{1}\n{2}{3}{0}", fence, language, code, code.ends_with('\n') ? "" : "\n");
}

class Document {
 public:
  Document(const Report& report, const std::string& folder) : report_(report), folder_(folder) {
    paragraph(fmt::format("# Precision report: {}", name(report.verdict)));
    paragraph(prose(report.summary));
    problem();
    root_cause();
    fix();
    verification();
    lessons();
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void paragraph(std::string_view text) {
    if (!text.empty()) text_ += fmt::format("{}{}\n", text_.empty() ? "" : "\n", text);
  }

  void list(const std::vector<std::string>& items) {
    if (!items.empty()) text_ += '\n';
    for (const std::string& item : items) text_ += fmt::format("- {}\n", item);
  }

  [[nodiscard]] std::string place(const std::optional<Location>& location) const {
    return location ? fmt::format(" at {}:{}", prose(shorten_path(location->file, folder_)), location->line) : "";
  }

  void problem() {
    paragraph("## Problem");
    std::vector<std::string> items;
    for (const auto& result : report_.comparisons) {
      const Comparison& comparison = result.comparison;
      if (!needs_attention(result) || items.size() == kMostProblems) continue;
      items.push_back(fmt::format(
          "{}{}, with rtol {:g} and atol {:g}. The largest error is {:.4g}, in {} of shape {}. {}",
          prose(headline(comparison)), place(result.location), comparison.tolerance.rtol, comparison.tolerance.atol,
          comparison.max_abs, name(comparison.actual_dtype), prose(to_string(comparison.shape)),
          comparison.patterns.empty() ? "" : as_sentence(comparison.patterns.front().description)));
    }
    for (const Obstacle& obstacle : report_.obstacles)
      items.push_back(prose(obstacle.message) + place(obstacle.location));
    if (items.empty())
      paragraph(report_.findings.empty()
                    ? "No comparison fails."
                    : "No comparison fails in this run, but the checks see a fault that hardware may bring out.");
    list(items);
  }

  void describe(const Finding& finding) {
    paragraph(fmt::format("### {}{}", name(finding.cause), place(finding.location)));
    paragraph(as_sentence(finding.message) + ' ' + as_sentence(finding.seen));
    if (std::vector<Label> labels = labels_of(finding); !labels.empty()) {
      Page page({.folder = folder_});
      add_excerpt(page, std::move(labels), Ink::plain);
      paragraph(fenced(page.text(), "text"));
    }
  }

  void root_cause() {
    paragraph("## Root cause");
    for (const Finding& finding : report_.findings) describe(finding);
    if (!report_.findings.empty()) return;
    paragraph(report_.verdict == Verdict::pass ? "None: no fault was found." : "Not found.");
    std::vector<std::string> items;
    for (const auto& result : report_.comparisons) {
      for (const Suspect& suspect : result.suspects)
        items.push_back(fmt::format("Suspected: {}. {} {}", name(suspect.cause), as_sentence(suspect.symptom),
                                    as_sentence(suspect.check)));
    }
    for (const Finding& note : report_.notes)
      items.push_back(fmt::format("Risky{}: {}.", place(note.location), prose(note.message)));
    list(items);
  }

  void fix() {
    paragraph("## Fix");
    if (report_.findings.empty())
      paragraph(report_.verdict == Verdict::pass ? "None is needed." : "None is known yet.");
    for (const Finding& finding : report_.findings) {
      paragraph(as_sentence(finding.fix.empty() ? lore_of(finding.cause).lessons.front() : finding.fix));
      if (!diff_of(finding).empty()) paragraph(fenced(std::string(diff_of(finding)), "diff"));
      if (!finding.patch.empty()) paragraph(fenced(finding.patch, "diff"));
    }
  }

  void verification() {
    paragraph("## Verification");
    std::vector<std::string> items;
    for (const Finding& finding : report_.findings) {
      items.push_back(fmt::format(
          "{}{} is {}. {} {}", name(finding.cause), place(finding.location),
          finding.confirmed ? "confirmed" : "not confirmed", as_sentence(finding.experiment),
          finding.patch.empty() ? "No edit of the source has been verified: run the whole test again after making one."
                                : "With the patch, the whole test passes."));
    }
    for (const Experiment& tried : report_.experiments)
      items.push_back(fmt::format("Experiment {}, {}: {}. {}", prose(tried.name), prose(tried.change),
                                  prose(tried.result), as_sentence(tried.conclusion)));
    std::string assumed;
    for (const std::string& assumption : report_.assumptions)
      assumed += (assumed.empty() ? " Assumed: " : "; ") + prose(assumption);
    items.push_back(fmt::format("Launches: {}, all simulated.{}", report_.launches, assumed));
    list(items);
  }

  void lessons() {
    std::vector<std::string> items;
    const auto learn_from = [&](Cause cause) {
      for (const std::string_view lesson : lore_of(cause).lessons) {
        if (std::ranges::count(items, prose(lesson)) == 0) items.push_back(prose(lesson));
      }
    };
    for (const Finding& finding : report_.findings) learn_from(finding.cause);
    for (const auto& result : report_.comparisons) {
      if (items.empty() && !result.suspects.empty()) learn_from(result.suspects.front().cause);
    }
    if (items.empty() && !report_.notes.empty()) learn_from(report_.notes.front().cause);
    paragraph("## Lessons");
    if (items.empty()) paragraph("None follows from this run.");
    list(items);
  }

  const Report& report_;
  const std::string& folder_;
  std::string text_;
};

}  // namespace

std::string to_markdown(const Report& report, const std::string& folder) { return Document(report, folder).text(); }

}  // namespace tileprobe
