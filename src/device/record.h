#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "device/launch.h"
#include "device/launch_flow.h"
#include "device/snapshots.h"
#include "machine/machine.h"

namespace tileprobe {

/// One region of GM: an argument, or several that overlap.
struct LaunchTensor : GmArgument {
  bool may_be_unwritten = false;
  /// The taint that it starts with. An origin from an earlier launch points back to that launch.
  std::vector<std::pair<Range, Origin>> inherited;
  Snapshot before;  ///< Kept if an experiment may be needed.
  Snapshot after;   ///< Kept if it may be an output.

  [[nodiscard]] Range addresses() const {
    return {address_of(data), address_of(data) + static_cast<std::int64_t>(bytes)};
  }
};

/// A launch, and what came of it.
struct LaunchRecord {
  std::int32_t number = 0;  ///< From 0, in the order of the launches.
  Launch launch;
  MachineOptions options;
  std::vector<LaunchTensor> tensors;  ///< In the order of the trace's regions.
  Trace trace;
  LaunchFlow flow;
  std::vector<Finding> faults;  ///< What the checks saw outright.
  bool is_replayable = false;
  bool has_tensors = true;  ///< False once its snapshots have made room for those of later launches.

  /// The tensor that holds an argument.
  [[nodiscard]] std::size_t region_of(const GmArgument& argument) const;

  /// A tensor's element type: as it was passed, or else as the kernel used it.
  [[nodiscard]] DType dtype_of(std::size_t region) const;

  /// A finding about this launch, placed at the launching line if the site has none.
  [[nodiscard]] Finding finding(Cause cause, Site site, const Wording& wording, std::uint32_t core = 0) const;

  /// The launching line.
  [[nodiscard]] std::optional<Location> location() const;
};

/// Joins the arguments that overlap.
std::vector<LaunchTensor> tensors_of(const Launch& launch);

/// The same launch under an intervention: the bytes of each tensor afterwards. Empty if it cannot be run again, or
/// there is no time left.
std::vector<Snapshot> replay(const LaunchRecord& record, const Intervention& intervention);

}  // namespace tileprobe
