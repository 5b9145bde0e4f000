#pragma once

#include <functional>
#include <map>
#include <span>

#include "device/record.h"

namespace tileprobe {

/// Is told of each launch once it has run, with the bytes that each of the record's tensors held before.
using Bystander = std::function<void(const LaunchRecord&, std::span<const Snapshot> before)>;

/// Those of this process, by name.
std::map<std::string, Bystander>& bystanders();

/// Is told of each launch just before it runs. It is empty until someone sets it.
std::function<void(const LaunchRecord&)>& usher();

/// What each of the record's tensors holds now.
std::vector<Snapshot> snapshots_of(const LaunchRecord& record);

}  // namespace tileprobe
