#include "diagnose/experiments.h"

namespace tileprobe {
namespace {

// Zero, and a NaN or -1. The first run had a large positive number.
constexpr std::uint32_t kOtherGarbage[] = {0, UINT32_MAX};

Ranges differences(const Ranges& where, const std::byte* left, const std::byte* right) {
  Ranges changed;
  for (const Range range : where) {
    for (std::int64_t at = range.begin; at < range.end;) {
      const std::int64_t first = at = std::mismatch(left + at, left + range.end, right + at).first - left;
      while (at < range.end && left[at] != right[at]) ++at;
      append(changed, {first, at});
    }
  }
  return changed;
}

}  // namespace

const Ranges& GarbageExperiments::changed(const Output& output, Site read) {
  const LaunchRecord& record = *output.record;
  const auto [entry, is_new] = results_.try_emplace({record.number, read}, record.tensors.size());
  for (std::size_t i = 0; is_new && i < std::size(kOtherGarbage); ++i) {
    const std::vector<Snapshot> results = replay(record, {.garbage = kOtherGarbage[i], .disturbed_read = read});
    for (std::size_t region = 0; region < results.size(); ++region) {
      const Snapshot& first = record.tensors[region].after;
      if (!first) continue;
      Ranges& changed = entry->second[region];
      changed = unite(changed, differences(record.trace.regions[region].written, first.get(), results[region].get()));
    }
  }
  return entry->second[output.region];
}

}  // namespace tileprobe
