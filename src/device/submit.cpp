#include "device/submit.h"

#include <cstdio>

#include <fmt/core.h>

#include "device/graph_launch.h"

namespace tileprobe {
namespace {

std::function<void(std::size_t)> launch_observer;

}  // namespace

LaunchResult submit(const Launch& launch) {
  LaunchResult result = Device::instance().launch(launch);
  // The launch that follows a rehearsal gives the same warnings.
  if (!is_rehearsal(launch) || !result.completed) {
    for (const Finding& finding : result.findings) warn(finding);
  }
  if (launch_observer) launch_observer(result.findings.size());
  return result;
}

void submit_or_throw(const Launch& launch) {
  const LaunchResult result = submit(launch);
  if (!result.completed)
    throw KernelError(fmt::format("kernel {} did not complete: {}", launch.kernel, result.why_not));
}

void set_launch_observer(std::function<void(std::size_t)> observer) { launch_observer = std::move(observer); }

void warn(const Finding& finding) {
  const std::string place =
      finding.location ? fmt::format("{}:{}: ", finding.location->file, finding.location->line) : "";
  warn(fmt::format("{}{} [{}]", place, finding.message, name(finding.cause)));
}

void warn(const std::string& sentence) {
  if (!Device::instance().options().keep_history) std::fprintf(stderr, "tileprobe: warning: %s\n", sentence.c_str());
}

}  // namespace tileprobe
