#include "report/stages.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/printable.h"

namespace tileprobe {

std::string_view diff_of(const Finding& finding) {
  const auto entry = std::ranges::find(finding.evidence, "diff", &Evidence::value_type::first);
  const std::string* diff = entry != finding.evidence.end() ? std::get_if<std::string>(&entry->second) : nullptr;
  return diff != nullptr ? *diff : std::string_view();
}

void add_stages(Page& page, const std::vector<StageResult>& stages) {
  constexpr std::size_t kWidestName = 40;
  std::size_t width = 0;
  for (const StageResult& stage : stages) width = std::max(width, std::min(stage.name.size(), kWidestName));
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const StageResult& stage = stages[i];
    if (i == 0 || stage.name == stages.front().name)
      page.heading("stages", Ink::blue, fmt::format("of `{}`", stage.kernel));
    const std::string prefix = fmt::format("  {:{}}  ", printable(stage.name), width), margin(width + 4, ' ');
    const bool is_wrong = stage.result == "wrong";
    page.hanging(prefix, margin, margin.size(),
                 stage.result + (stage.detail.empty() || is_wrong ? "" : ": " + stage.detail),
                 is_wrong ? Ink::red : Ink::plain);
  }
}

}  // namespace tileprobe
