#include "report/reproduction.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/printable.h"

namespace tileprobe {
namespace {

void add_replay(Page& page, const Replayed& replay) {
  const std::string_view outcome = !replay.same_bits   ? "ran out of time, so its bits cannot be compared"
                                   : *replay.same_bits ? "gives the same bits as when it was saved"
                                                       : "does not give the bits that were saved";
  page.heading("replay", replay.same_bits == true ? Ink::green : Ink::yellow,
               fmt::format("`{}` {}", replay.kernel, outcome));
  for (const Replayed::Output& output : replay.outputs) {
    if (replay.same_bits == false && output.hash != output.saved_hash) page.field("differs", output.name);
  }
}

void add_changes(Page& page, std::string_view label, const std::vector<Reduced::Change>& changes) {
  std::size_t index = 0;
  for (const auto& [name, before, after] : changes) {
    page.item(label, index++, "",
              before == after ? fmt::format("{}: {}", name, after) : fmt::format("{}: {} -> {}", name, before, after));
  }
}

void add_reduction(Page& page, const Reduced& reduction) {
  page.heading("reduce", Ink::blue,
               reduction.changes.empty() ? "no smaller run was found that fails in the same way"
                                         : "a smaller run fails in the same way");
  add_changes(page, "changed", reduction.changes);
  add_changes(page, "extent", reduction.extent);
  page.field("run it", reduction.command);
  page.field("bundle", reduction.bundle);
  page.field("verified", reduction.is_verified ? "yes, what was written has been run once more" : "no");
  page.field("cut", reduction.cut_bundle.empty() ? reduction.cut : reduction.cut_bundle + ": " + reduction.cut);
}

void add_axis(Page& page, const Swept::Axis& axis) {
  constexpr std::size_t kResultWidth = 10;
  const auto widest = [&](std::string Swept::Run::* column) {
    std::size_t width = 0;
    for (const Swept::Run& run : axis.runs) width = std::max(width, (run.*column).size());
    return width;
  };
  page.heading("sweep", Ink::blue, axis.name);
  for (const Swept::Run& run : axis.runs) {
    const std::string start = printable(
        fmt::format("  {:>{}}  {:<{}}  ", run.value, widest(&Swept::Run::value), run.why, widest(&Swept::Run::why)));
    const Ink ink = run.result == "fails" ? Ink::red : run.result == "passes" ? Ink::green : Ink::yellow;
    const std::string detail = printable(run.detail);
    const std::size_t room = page.width() - std::min(page.width(), start.size() + kResultWidth + 5);
    const std::string_view shown = clip(detail, room);
    std::string line = start + page.paint(ink, run.result);
    if (!detail.empty())
      line += fmt::format("{:{}}{}{}", "", kResultWidth + 2 - run.result.size(), shown, shown == detail ? "" : "...");
    page.line(line);
  }
  if (!axis.in_common.empty()) page.hanging("  ", "  ", 2, axis.in_common, Ink::bold);
}

}  // namespace

void add_reproduction(Page& page, const Report& report) {
  if (report.replay) add_replay(page, *report.replay);
  if (report.reduction) add_reduction(page, *report.reduction);
  if (!report.sweep) return;
  for (const Swept::Axis& axis : report.sweep->axes) add_axis(page, axis);
}

}  // namespace tileprobe
