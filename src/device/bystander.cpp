#include "device/bystander.h"

namespace tileprobe {

std::map<std::string, Bystander>& bystanders() {
  static std::map<std::string, Bystander> all;
  return all;
}

std::function<void(const LaunchRecord&)>& usher() {
  static std::function<void(const LaunchRecord&)> the_one;
  return the_one;
}

std::vector<Snapshot> snapshots_of(const LaunchRecord& record) {
  std::vector<Snapshot> snapshots;
  for (const LaunchTensor& tensor : record.tensors) snapshots.push_back(snapshot_of(tensor.data, tensor.bytes));
  return snapshots;
}

}  // namespace tileprobe
