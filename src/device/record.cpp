#include "device/record.h"

#include "device/device.h"

namespace tileprobe {

std::size_t LaunchRecord::region_of(const GmArgument& argument) const {
  const Range wanted = LaunchTensor{argument}.addresses();
  const auto holds = [&](const LaunchTensor& tensor) { return tensor.addresses().contains(wanted); };
  return std::ranges::find_if(tensors, holds) - tensors.begin();
}

DType LaunchRecord::dtype_of(std::size_t region) const {
  const std::optional<DType>& passed = tensors[region].dtype;
  return passed && passed != DType::u8 ? *passed : parse_dtype(trace.regions[region].viewed_as).value_or(DType::u8);
}

Finding LaunchRecord::finding(Cause cause, Site site, const Wording& wording, std::uint32_t core) const {
  Finding found = to_finding(cause, site, wording, trace.sites);
  if (!found.location) found.location = location();
  found.evidence = {{"kernel", launch.kernel}, {"launch", std::int64_t{number}}};
  if (!launch.graph) found.evidence.emplace_back("core", std::int64_t{core});
  return found;
}

std::optional<Location> LaunchRecord::location() const {
  if (launch.location) return launch.location;
  const std::vector<Location> lines = resolve({&launch.stack, 1}).front();
  return lines.empty() ? std::nullopt : std::optional(lines.front());
}

std::vector<LaunchTensor> tensors_of(const Launch& launch) {
  std::vector<LaunchTensor> tensors;
  for (const GmArgument& argument : launch.arguments) {
    if (argument.data == nullptr) continue;
    LaunchTensor joined{argument};
    const auto absorb = [&](const LaunchTensor& other) {
      if (!other.addresses().overlaps(joined.addresses())) return false;
      const Range both = extent({other.addresses(), joined.addresses()});
      std::byte* start = std::min(other.data, joined.data);
      const bool writable = other.writable || joined.writable;
      if (other.bytes >= joined.bytes) joined = other;
      if (both != joined.addresses()) joined.shape.clear();
      joined.data = start;
      joined.bytes = both.size();
      joined.writable = writable;
      return true;
    };
    while (std::erase_if(tensors, absorb) > 0) {
    }
    tensors.push_back(std::move(joined));
  }
  return tensors;
}

std::vector<Snapshot> replay(const LaunchRecord& record, const Intervention& intervention) {
  if (!record.is_replayable || Device::instance().seconds_left() <= 0) return {};
  return record.launch.executable->replay(record, intervention);
}

}  // namespace tileprobe
