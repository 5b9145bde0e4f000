#include "ascendc/host/host.h"

#include <array>
#include <utility>

#include <fmt/core.h>

#include "ascendc/host/fiber.h"
#include "device/device.h"
#include "device/submit.h"

namespace tileprobe {
namespace {

// Never destroyed at exit: a program's threads may outlive it.
Host*& current() {
  static Host* state = new Host;
  return state;
}

}  // namespace

Host& host() { return *current(); }

void reset_host() { delete std::exchange(current(), new Host); }

bool HostCall::place(Finding& finding, const CallStack& other, std::string role) const {
  if (!host().reported.emplace(finding.cause, stack).second) return false;
  std::vector<std::vector<Location>> lines;
  off_fiber([&] { lines = resolve(std::array{stack, other}); });
  if (!lines[0].empty()) {
    finding.location = lines[0].front();
    finding.callers.assign(lines[0].begin() + 1, lines[0].end());
  }
  if (!lines[1].empty()) finding.related.push_back({lines[1].front(), std::move(role)});
  return true;
}

void HostCall::report(Finding finding, const CallStack& other, std::string role) const {
  if (!place(finding, other, std::move(role))) return;
  finding.confirmed = true;
  finding.experiment = "The check of the host's calls observed it.";
  warn(finding);
  Device::instance().add_host_finding(std::move(finding));
}

void HostCall::note(Finding finding, const CallStack& other, std::string role) const {
  if (!Device::instance().options().keep_history) return;  // Only a report shows notes.
  if (place(finding, other, std::move(role))) Device::instance().add_host_note(std::move(finding));
}

int HostCall::queue(std::function<int(const HostCall&)> work) const {
  if (host().capture == nullptr) return work(*this);
  host().capture->emplace_back([work = std::move(work), name = name, stack = stack] { work(HostCall(name, stack)); });
  return 0;
}

int HostCall::fail(int code, std::string_view why) const {
  host().last_error_text = fmt::format("{}: {}", name, why);
  return host().last_error = code;
}

}  // namespace tileprobe
