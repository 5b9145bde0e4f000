#include "machine/machine.h"

#include <numeric>
#include <random>

#include "machine/core.h"
#include "machine/recorder.h"

namespace tileprobe {

Machine::Machine(MachineOptions machine_options, std::vector<Region> gm, Sites sites)
    : options(std::move(machine_options)),
      poison(poison_word(options.seed)),
      regions(std::move(gm)),
      trace{.sites = std::move(sites)},
      seats_(options.chip.vector_cores) {
  for (std::uint32_t block = 0; block < options.blocks; ++block) orders.emplace_back(block);
}

Machine::~Machine() = default;

std::uint32_t Machine::garbage_word() const {
  const Intervention& intervention = options.intervention;
  return intervention.disturbed_read == kNoSite ? intervention.garbage.value_or(poison) : poison;
}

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
  if (options.intervention.reverse_cores) std::ranges::reverse(blocks);
  return blocks;
}

void Machine::run(const std::function<void(Core&)>& kernel) {
  const auto run_block = [&](std::uint32_t block, std::uint32_t index) {
    Seat& seat = seats_[index];
    if (!seat.ub) seat.ub = std::make_unique<GuardedMemory>(Core::kLargestUb);
    seat.core = std::make_unique<Core>(*this, block, *seat.ub);
    ++progress;
    kernel(*seat.core);
    seat.core->finish();
  };
  const std::vector<std::uint32_t> waiting = scheduler.run(start_order(), options.chip.vector_cores, run_block);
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
