#include "diagnose/launches.h"

#include <fmt/core.h>

#include "device/device.h"
#include "device/fault_findings.h"
#include "device/graph_launch.h"
#include "diagnose/arguments.h"
#include "diagnose/retrial/retrial.h"

namespace tileprobe {

void append(std::vector<Finding>& findings, std::vector<Finding> more) {
  findings.insert(findings.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

void sort_into(Report& report, std::vector<Finding> found) {
  for (Finding& finding : found) (finding.confirmed ? report.findings : report.notes).push_back(std::move(finding));
}

bool add_launch(Report& report, const LaunchRecord& record, bool is_convicted) {
  const std::vector<Finding> mismatches = argument_mismatches(record);
  const bool is_arguments_fault = std::ranges::any_of(mismatches, &Finding::confirmed);
  sort_into(report, mismatches);
  for (const Finding& fault : record.faults) {
    if (is_convicted && may_be_consequence(fault)) continue;
    if (!is_arguments_fault || fault.cause != Cause::out_of_bounds) report.findings.push_back(fault);
  }
  append(report.notes, notes_of(record));
  if (const auto obstacle = obstacle_of(record))
    report.obstacles.push_back({obstacle->kind, obstacle->message, obstacle->location});
  return is_arguments_fault;
}

std::vector<std::string> assumptions_of_run() {
  const Device& device = Device::instance();
  const bool auto_sync =
      std::ranges::all_of(device.history(), [](const auto& record) { return record->options.auto_sync; });
  const auto is_graph = [](const auto& record) { return record->launch.graph != nullptr; };
  std::vector<std::string> all{fmt::format("soc: {}", find_chip(device.options().soc).name)};
  if (device.history().empty() || !std::ranges::all_of(device.history(), is_graph))
    all.push_back(fmt::format("auto-sync: {}", auto_sync && device.options().auto_sync ? "on" : "off"));
  all.push_back(fmt::format("seed: {}", device.options().seed));
  all.insert(all.end(), device.assumptions().begin(), device.assumptions().end());
  return all;
}

bool spoils_results(const LaunchRecord& record) {
  return record.trace.ending != LaunchEnd::completed ||
         std::ranges::any_of(record.faults,
                             [](const Finding& fault) {
                               return fault.cause != Cause::missing_sync && fault.cause != Cause::queue_misuse &&
                                      fault.cause != Cause::buffer_capacity;
                             }) ||
         std::ranges::any_of(argument_mismatches(record), &Finding::confirmed);
}

void add_onlookers(Report& report) {
  const Onlooker& onlooker = Device::instance().onlooker();
  append(report.notes, onlooker.notes());
  report.watched = onlooker.sightings();
  for (const auto& [line, core, tile] : onlooker.idle_watches()) {
    report.assumptions.push_back(
        fmt::format("nothing to watch at {}:{}: no op of a kernel ran there for tile {} of core {}", line.file,
                    line.line, tile, core));
  }
}

std::int64_t count_launches() {
  const Device& device = Device::instance();
  return std::ranges::count_if(device.history(), [&](const auto& record) {
    return !is_rehearsal(record->launch) || record == device.history().back();
  });
}

}  // namespace tileprobe
