#include "diagnose/cut_short.h"

namespace tileprobe {

Report cut_short(std::optional<Report> so_far, std::int64_t launches, Obstacle reason) {
  Report report = std::move(so_far).value_or(Report{});
  if (report.verdict != Verdict::bug) {
    report.verdict = Verdict::inconclusive;
    report.summary = "The run was cut short: " + reason.message + ".";
  }
  report.launches = launches;
  report.obstacles.push_back(std::move(reason));
  return report;
}

}  // namespace tileprobe
