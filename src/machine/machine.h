#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "machine/chip.h"
#include "machine/core_mix.h"
#include "machine/cross_core.h"
#include "machine/memory.h"
#include "machine/scalar_habits.h"
#include "machine/scheduler.h"
#include "trace/intervention.h"
#include "trace/trace.h"

namespace tileprobe {

class Core;
struct Taping;

struct MachineOptions {
  Chip chip;
  std::uint32_t blocks = 1;
  CoreMix mix;
  /// Whether the compiler orders V with V, and S with every pipe of a vector core.
  bool auto_sync = true;
  std::uint64_t seed = 0;
  Intervention intervention;
};

/// The simulated NPU for the length of one launch.
class Machine {
 public:
  /// `sites` are those of an earlier run, if the intervention names any.
  Machine(MachineOptions options, std::vector<Region> regions, Sites sites = {});
  ~Machine();

  /// Runs `kernel` once for each core of each block, and completes the trace.
  void run(const std::function<void(Core&)>& kernel);

  /// The core that is running, if any.
  [[nodiscard]] Core* core() const { return scheduler.seat() < 0 ? nullptr : seats_[scheduler.seat()].core.get(); }

  /// Cores are numbered as GetBlockIdx numbers the vector cores, and the cube cores come after those.
  [[nodiscard]] Range vector_cores() const { return {0, std::int64_t{options.blocks} * options.mix.vectors}; }
  [[nodiscard]] Range cube_cores() const { return {vector_cores().end, all_cores().end}; }
  [[nodiscard]] Range all_cores() const {
    return {0, std::int64_t{options.blocks} * (options.mix.cubes + options.mix.vectors)};
  }
  /// How many blocks the chip runs at once.
  [[nodiscard]] std::uint32_t resident_blocks() const {
    return options.mix.cubes > 0 ? options.chip.cube_cores() : options.chip.vector_cores;
  }
  /// "core 3"; in a mixed launch, "vector core 3" or "cube core 1".
  [[nodiscard]] std::string name_of(std::uint32_t core) const;

  /// The tensor that an address lies in or near.
  Region* region_at(const void* address);
  [[nodiscard]] std::int32_t index_of(const Region& region) const {
    return static_cast<std::int32_t>(&region - regions.data());
  }

  /// What memory holds that nothing has written.
  [[nodiscard]] std::uint32_t garbage_word() const;

  void end_as(LaunchEnd ending) { trace.ending = std::max(trace.ending, ending); }

  const MachineOptions options;
  const std::uint32_t poison;
  std::vector<Region> regions;
  std::vector<Ordering> orders;  ///< By core; they outlast their cores.
  Trace trace;
  Scheduler scheduler;
  CrossCore cross_core;
  /// Both runs of a recorded launch have habits: the first learns them, and only the second is taped.
  std::optional<Habits> habits;
  std::unique_ptr<Taping> taping;
  /// Grows while the kernel touches memory that it had not touched before. A watchdog reads it.
  std::atomic<std::uint64_t> progress = 0;

 private:
  struct Seat {
    std::unique_ptr<GuardedMemory> ub;
    std::unique_ptr<Core> core;
  };

  [[nodiscard]] std::vector<std::uint32_t> start_order() const;
  void summarise_regions();

  std::vector<Seat> seats_;
  std::size_t last_region_ = 0;
};

}  // namespace tileprobe
