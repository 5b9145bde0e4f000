#include "machine/machine.h"

#include <fmt/core.h>

#include <numeric>
#include <random>

#include "machine/core.h"
#include "machine/core_name.h"
#include "machine/recorder.h"

namespace tileprobe {

Machine::Machine(MachineOptions machine_options, std::vector<Region> gm, Sites sites)
    : options(std::move(machine_options)),
      poison(poison_word(options.seed)),
      regions(std::move(gm)),
      trace{.sites = std::move(sites)},
      seats_(std::size_t{resident_blocks()} * (options.mix.cubes + options.mix.vectors)) {
  for (std::uint32_t core = 0; core < all_cores().end; ++core) orders.emplace_back(core);
}

Machine::~Machine() = default;

std::uint32_t Machine::garbage_word() const {
  const Intervention& intervention = options.intervention;
  return intervention.disturbed_read == kNoSite ? intervention.garbage.value_or(poison) : poison;
}

std::string name_of_core(const MachineOptions& options, std::uint32_t core) {
  if (!options.mix.is_mixed()) return fmt::format("core {}", core);
  const std::uint32_t vectors = options.blocks * options.mix.vectors;
  return core < vectors ? fmt::format("vector core {}", core) : fmt::format("cube core {}", core - vectors);
}

std::string Machine::name_of(std::uint32_t core) const { return name_of_core(options, core); }

Region* Machine::region_at(const void* address) {
  for (std::size_t tried = 0; tried < regions.size(); ++tried) {
    if (regions[last_region_].storage->claims(address)) return &regions[last_region_];
    if (++last_region_ == regions.size()) last_region_ = 0;
  }
  return nullptr;
}

std::vector<std::uint32_t> Machine::start_order() const {
  std::vector<std::uint32_t> blocks(options.blocks);
  std::iota(blocks.begin(), blocks.end(), 0);
  // std::shuffle differs between standard libraries, and a seed must mean the same everywhere.
  std::mt19937_64 random(options.seed);
  for (std::size_t i = blocks.size(); options.seed != 0 && i > 1; --i) std::swap(blocks[i - 1], blocks[random() % i]);
  // The cores of a block start together, since they may wait for each other.
  std::vector<std::uint32_t> cores;
  for (const std::uint32_t block : blocks) {
    if (options.mix.cubes > 0) cores.push_back(cube_cores().begin + block);
    for (std::uint32_t i = 0; i < options.mix.vectors; ++i) cores.push_back(block * options.mix.vectors + i);
  }
  if (options.intervention.reverse_cores) std::ranges::reverse(cores);
  return cores;
}

void Machine::run(const std::function<void(Core&)>& kernel) {
  const auto run_core = [&](std::uint32_t id, std::uint32_t index) {
    Seat& seat = seats_[index];
    if (!seat.ub) seat.ub = std::make_unique<GuardedMemory>(kLocalAddresses);
    seat.core = std::make_unique<Core>(*this, id, *seat.ub);
    ++progress;
    kernel(*seat.core);
    seat.core->finish();
  };
  const std::vector<std::uint32_t> waiting = scheduler.run(start_order(), seats_.size(), run_core);
  cross_core.finish(*this, waiting);
  summarise_regions();
}

void Machine::summarise_regions() {
  for (Region& region : regions) {
    RegionTrace& summary = trace.regions.emplace_back();
    region.history.visit(region.all(), [&](Range run, const History& history) {
      if (history.was_read) append(summary.read, run);
      if (history.was_written) append(summary.written, run);
    });
    region.taint.visit(region.all(), [&](Range run, Taint taint) {
      if (taint != kClean) summary.tainted.push_back({run, taint});
    });
    summary.stores = std::move(region.stores);
    if (region.viewed_as) summary.viewed_as = name(*region.viewed_as);
  }
}

}  // namespace tileprobe
