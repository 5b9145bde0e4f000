#include "ascendc/calls/early_flags.h"

#include <fmt/core.h>

#include <map>

namespace tileprobe {
namespace {

struct EarlyFlag {
  Site site;
  Pipe pipe;
  Pipe pipe_of_store;
};

// By the site of the store. A process runs one launch.
std::map<Site, EarlyFlag> early_flags;

}  // namespace

void note_cross_core_flag(const Call& call, Pipe pipe) {
  const Core& core = call.core;
  for (const Region& region : core.machine.regions) {
    if (region.stores.empty() || !region.all().contains(region.stores.back().begin)) continue;
    const Stamp store = region.history.at(region.stores.back().begin).write;
    if (store.core != core.id || store.pipe == Pipe::s) continue;
    if (store.pipe == pipe || store.precedes(pipe, core.order)) {
      early_flags.erase(store.site);
    } else if (store.instruction == core.instructions) {
      early_flags[store.site] = {call.site, pipe, store.pipe};
    }
  }
}

void blame_early_flags(Machine& machine) {
  for (std::int32_t index = 0; index < std::ssize(machine.trace.faults.all()); ++index) {
    Fault& race = machine.trace.faults[index];
    const auto found = early_flags.find(race.site);
    if (race.check != &check::kCoreRace || found == early_flags.end()) continue;
    const EarlyFlag& flag = found->second;
    race.wording.related.insert(race.wording.related.begin(), {race.site, race.wording.label});
    race.wording.label =
        fmt::format("signals after pipe {}, and the store runs on pipe {}", name(flag.pipe), name(flag.pipe_of_store));
    race.wording.fix = fmt::format("set the flag on PIPE_{}", name(flag.pipe_of_store));
    race.site = flag.site;
    race.suspect = {};
  }
}

}  // namespace tileprobe
