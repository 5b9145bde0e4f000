// Integers that scalar code puts into a type that cannot hold them.
#include "tileprobe/narrow.h"

#include <fmt/core.h>

#include <set>

#include "ascendc/calls/call.h"
#include "device/device.h"

namespace tileprobe {
namespace narrow {
namespace {

Wording wording_for(std::int64_t value, std::int64_t held, int bits, std::string_view what) {
  return {.message = fmt::format("{} has {} bits, and wraps",
                                 what.empty() ? "a cast's type" : fmt::format("`{}`", what), bits),
          .label = fmt::format("turns {} into {}", value, held),
          .fix = "give it a type of 32 bits"};
}

void note_on_host(const CallStack& stack, const Wording& wording) {
  static std::set<CallStack> noted;
  if (!noted.insert(stack).second) return;
  Device::instance().add_host_note({.cause = check::kWrappedScalar.cause,
                                    .message = wording.message,
                                    .location = innermost_line(stack),
                                    .label = wording.label,
                                    .fix = wording.fix,
                                    .evidence = {{"check", std::string(check::kWrappedScalar.code)}}});
}

}  // namespace
}  // namespace narrow

TILEPROBE_API void tileprobe_wrapped(std::int64_t value, std::int64_t held, int bits, const char* what) {
  const auto describe = [&] { return narrow::wording_for(value, held, bits, what); };
  if (in_kernel()) {
    const Call call("scalar code");
    call.core.raise(check::kWrappedScalar, call.site, {}, describe);
  } else {
    narrow::note_on_host(stack_above(__builtin_frame_address(0)), describe());
  }
  asm volatile("");  // A tail call would take down the frame.
}

}  // namespace tileprobe
