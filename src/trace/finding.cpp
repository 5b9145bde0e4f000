#include "trace/finding.h"

#include <algorithm>
#include <array>

namespace tileprobe {
namespace {

// In the order of Cause.
constexpr auto kNames = std::to_array<std::string_view>({
    "tolerance",
    "accumulation-order",
    "tie-break",
    "wrong-golden",
    "formula",
    "low-precision",
    "approximate-instruction",
    "cancellation",
    "overflow",
    "domain",
    "round-mode",
    "padding",
    "wrong-offset",
    "wrong-length",
    "misaligned",
    "out-of-bounds",
    "uninitialized",
    "unwritten-output",
    "core-overlap",
    "missing-sync",
    "queue-misuse",
    "clobbered-source",
    "buffer-capacity",
    "integer-overflow",
    "api-misuse",
    "argument-mismatch",
    "stale-state",
    "crash",
    "stale-binary",
    "compiler-pass",
    "device-data",
});
static_assert(kNames.size() == static_cast<std::size_t>(Cause::device_data) + 1);

}  // namespace

std::string_view name(Cause cause) { return kNames.at(static_cast<std::size_t>(cause)); }

std::optional<Cause> parse_cause(std::string_view text) {
  const auto* found = std::ranges::find(kNames, text);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Cause>(found - kNames.begin());
}

}  // namespace tileprobe
