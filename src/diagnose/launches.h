#pragma once

#include "device/record.h"
#include "diagnose/result.h"

// What the launches of a test add to its report, whatever it compares.
namespace tileprobe {

void append(std::vector<Finding>& findings, std::vector<Finding> more);

/// What is confirmed is a finding, and the rest are notes.
void sort_into(Report& report, std::vector<Finding> found);

/// Returns whether a wrong argument accounts for whatever else went wrong in the launch. If a retrial has
/// convicted it, its stray accesses are left out.
bool add_launch(Report& report, const LaunchRecord& record, bool is_convicted);

/// After any other fault the machine goes on as the repaired kernel would, so wrong numbers need a cause of their own.
bool spoils_results(const LaunchRecord& record);

void add_onlookers(Report& report);

std::vector<std::string> assumptions_of_run();

/// A rehearsal counts only if the test stopped in it, and so never made the launch itself.
std::int64_t count_launches();

}  // namespace tileprobe
