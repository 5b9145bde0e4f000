#include "ascendc/module/submit.h"

#include <cstdio>

#include <fmt/core.h>

namespace tileprobe {
namespace {

std::function<void(std::size_t)> launch_observer;

}  // namespace

LaunchResult submit(const Launch& launch) {
  // What the host has printed comes before what the kernel prints, and is not printed again by the child.
  std::fflush(nullptr);
  LaunchResult result = Device::instance().launch(launch);
  for (const Finding& finding : result.findings) warn(finding);
  if (launch_observer) launch_observer(result.findings.size());
  return result;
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
