#include "bundle/keeper.h"

#include "base/error.h"
#include "bundle/capture.h"
#include "bundle/format/format.h"
#include "device/device.h"
#include "diagnose/output_map.h"
#include "toolchain/source_files.h"

namespace tileprobe::bundle {
namespace {
namespace keeping {

constexpr std::int64_t kMostKeptOfAKind = 32;  // Failed comparisons, and those of one launch that pass.

bool is_same_line(const std::optional<Location>& one, const std::optional<Location>& other) {
  return one && other && one->line == other->line && outside_mirror(one->file) == outside_mirror(other->file);
}

bool runs_line(const LaunchRecord& record, const std::optional<Location>& line) {
  const Sites& sites = record.launch.graph ? record.launch.graph->sites : record.trace.sites;
  for (Site site = kNoSite + 1; site < sites.size(); ++site) {
    if (std::ranges::any_of(sites.lines(site), [&](const Location& each) { return is_same_line(each, line); }))
      return true;
  }
  return is_same_line(record.location(), line);
}

/// `failing` are the launches whose outputs failed a comparison, in order.
const LaunchRecord& launch_to_save(const Report& report, const std::vector<std::int32_t>& failing) {
  const auto& history = Device::instance().history();
  if (history.empty()) refuse("the test launched no kernel");
  const std::size_t first_failing = failing.empty() ? history.size() - 1 : failing.front();
  if (report.findings.empty()) return *history[first_failing];
  const std::optional<Location>& line = report.findings.front().location;
  for (const auto& record : history) {
    if (std::ranges::any_of(record->faults, [&](const Finding& fault) { return is_same_line(fault.location, line); }))
      return *record;
  }
  for (const std::int32_t number : failing) {
    if (runs_line(*history[number], line)) return *history[number];
  }
  for (std::size_t number = first_failing + 1; number-- > 0;) {
    if (runs_line(*history[number], line)) return *history[number];
  }
  return *history[first_failing];
}

}  // namespace keeping
}  // namespace

Keeper::Keeper(Session& session) {
  Device::instance().keep_all_inputs();
  session.set_listener([kept = kept_](const Observation& observation, const OutputMap& map, const Comparison& result) {
    const auto has_failed = [](const Kept& each) { return each.mismatches > 0; };
    const auto is_alike = [&](const Kept& each) {
      return result.mismatches > 0 ? has_failed(each) : each.launch == map.unwritten().record->number;
    };
    if (std::ranges::count_if(*kept, is_alike) >= keeping::kMostKeptOfAKind) return;
    std::optional<Kept> fresh = kept_of(observation, map, result.mismatches);
    if (!fresh) return;
    // A golden that matched is wanted only for the last launch, and for one that fails in another way.
    std::erase_if(*kept, [&, all = *kept](const Kept& old) {
      const auto is_its_failure = [&](const Kept& each) { return each.launch == old.launch && has_failed(each); };
      return old.launch < fresh->launch && Device::instance().history()[old.launch]->faults.empty() &&
             std::ranges::none_of(all, is_its_failure);
    });
    kept->push_back(std::move(*fresh));
  });
}

std::optional<Keeper::Kept> Keeper::kept_of(const Observation& observation, const OutputMap& map,
                                            std::int64_t mismatches) {
  const Output& output = map.unwritten();
  const Shape& shape = observation.actual.shape;
  const std::int64_t width = bits(map.dtype()) / 8;
  if (!map.holds_values() || !output.tensor().after || observation.actual.count() == 0 || width == 0) return {};

  Golden golden{{output.region, map.offset_of(output, 0), map.dtype(), shape}, Shape(shape.size())};
  Range reached{golden.offset, golden.offset + width};
  std::int64_t step = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; step *= shape[axis]) {
    if (shape[axis] > 1) golden.strides[axis] = (map.offset_of(output, step) - golden.offset) / width;
    (golden.strides[axis] < 0 ? reached.begin : reached.end) += golden.strides[axis] * (shape[axis] - 1) * width;
  }
  if (!Range{0, output.tensor().addresses().size()}.contains(reached)) return {};
  // The test may have compared a copy that it had rounded.
  const Tensor actual = golden.actual_in(output.tensor().after.get());
  if (compare(actual, observation.golden, observation.tolerance).mismatches != mismatches) return {};
  golden.expected = observation.golden.clone();
  golden.tolerance = observation.tolerance;
  golden.location = observation.location;
  return Kept{output.record->number, std::move(golden), mismatches};
}

std::string Keeper::save(const Report& report, const std::string& path) const {
  std::vector<Kept> standing = *kept_;
  // A test may let a mismatch pass.
  std::erase_if(standing, [&](const Kept& each) {
    const auto is_it = [&](const ComparisonResult& result) { return result.comparison.mismatches == each.mismatches; };
    return each.mismatches > 0 && (report.verdict == Verdict::pass || std::ranges::none_of(report.comparisons, is_it));
  });
  std::vector<std::int32_t> failing;
  for (const Kept& each : standing) {
    if (each.mismatches > 0) failing.push_back(each.launch);
  }
  const LaunchRecord& record = keeping::launch_to_save(report, failing);
  std::vector<Golden> goldens;
  for (const Kept& each : standing) {
    if (each.launch == record.number) goldens.push_back(each.golden);
  }
  Bundle bundle = capture(record, std::move(goldens));
  bundle.failed = report.verdict != Verdict::pass;
  write_bundle(bundle, path);
  return fmt::format("launch {} (`{}`), {}", record.number, bundle.kernel,
                     bundle.goldens.empty() ? "with no golden" : "with its golden");
}

}  // namespace tileprobe::bundle
