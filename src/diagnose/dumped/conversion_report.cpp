#include <algorithm>

#include "base/error.h"
#include "compare/wording.h"
#include "diagnose/dumped/reports.h"
#include "formats/wording.h"

namespace tileprobe {

Report conversion_report(std::span<const dumps::ConvertOutcome> outcomes, const std::string& out) {
  const dumps::Converted converted = dumps::finish_conversion(outcomes);
  if (converted.written == 0 && !converted.reasons.empty()) refuse("nothing was converted: {}", converted.reasons[0]);
  if (converted.dumps == 0) refuse("there is no dump to convert");
  if (converted.written == 0) refuse("nothing was converted: the dumps hold no elements, or not those asked for");
  Report report{.verdict = converted.reasons.empty() ? Verdict::pass : Verdict::inconclusive,
                .summary = fmt::format("Wrote {} to {}.", counted(converted.written, "file"), formats::printable(out))};
  for (const std::string& reason : converted.reasons) report.obstacles.push_back({"unreadable", reason});
  if (!report.obstacles.empty())
    report.summary += fmt::format(" {} could not be converted.", counted(std::ssize(report.obstacles), "item"));
  return report;
}

}  // namespace tileprobe
