#include "diagnose/evidence.h"

#include <fmt/core.h>

#include "device/device.h"

namespace tileprobe {

std::string Compared::element(std::int64_t flat) const {
  return comparison.name + to_string(coordinates_of(actual.shape, flat));
}

std::string Compared::describe(const Ranges& elements) const {
  const std::int64_t count = total_size(elements);
  const std::int64_t bad = total_size(intersect(elements, wrong));
  if (count == 1)
    return fmt::format("{}, which {}", element(elements.front().begin), bad == 1 ? "is wrong" : "matches by luck");
  return fmt::format("{} elements of `{}` from {} on, {}", count, comparison.name, element(elements.front().begin),
                     bad == count ? "all wrong"
                     : bad == 0   ? "which match by luck"
                                  : fmt::format("{} of them wrong", bad));
}

bool Compared::is_mended_by(const OutputMap::Part& part, const std::byte* bytes,
                            std::optional<Tolerance> tolerance) const {
  Ranges still_wrong;
  for_each_mismatch_run(map.with_bytes(actual, part, bytes), golden, tolerance.value_or(comparison.tolerance),
                        [&](std::int64_t begin, std::int64_t end) { still_wrong.push_back({begin, end}); });
  return intersect(still_wrong, part.elements).empty();
}

Ranges bytes_tainted(const Output& output, Taint taint) {
  Ranges bytes;
  for (const TaintedRange& run : output.trace().tainted) {
    if (run.taint == taint) append(bytes, run.range);
  }
  return bytes;
}

Root root_of(const LaunchRecord& record, Taint taint) {
  const Origin& origin = record.trace.origins[taint];
  if (origin.earlier_launch < 0) return {record, origin};
  return root_of(*Device::instance().history()[origin.earlier_launch], origin.earlier_taint);
}

}  // namespace tileprobe
