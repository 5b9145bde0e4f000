#include "report/experiments.h"

#include <fmt/core.h>

#include <algorithm>

namespace tileprobe {

void add_experiments(Page& page, const Report& report) {
  std::vector<Experiment> shown = report.experiments;
  std::erase_if(shown, [&](const Experiment& each) {
    return each.result.starts_with("not ") && each.name != "repeat" && report.verdict != Verdict::inconclusive;
  });
  if (shown.empty()) return;
  page.heading("experiments", Ink::blue, "the test again, with one thing changed");
  std::vector<Experiment> left_out;  // One for each reason, with all the names that it holds for.
  for (const Experiment& each : shown) {
    if (!each.result.starts_with("not ")) {
      page.field(each.name.substr(0, Page::kFieldIndent - 3),
                 fmt::format("{}: {}. {}", each.change, each.result, each.conclusion));
    } else if (const auto same = std::ranges::find(left_out, each.conclusion, &Experiment::conclusion);
               same == left_out.end()) {
      left_out.push_back(each);
    } else if (!same->name.ends_with(each.name)) {
      same->name += ", " + each.name;
    }
  }
  for (std::size_t i = 0; i < left_out.size(); ++i)
    page.item("left out", i, "",
              fmt::format("{}: {}. {}", left_out[i].name, left_out[i].result, left_out[i].conclusion));
}

}  // namespace tileprobe
