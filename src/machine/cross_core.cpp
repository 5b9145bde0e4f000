#include "machine/cross_core.h"

#include <fmt/core.h>

#include "machine/core.h"

namespace tileprobe {
namespace {

constexpr std::size_t kCounterLimit = 15;
// The other channels count in memory, and have no such limit.
constexpr std::int64_t kHardwareFlags = 16;

/// "cores 0 to 3 and 6"
std::string list_cores(const Ranges& cores) {
  std::string text = total_size(cores) == 1 ? "core " : "cores ";
  const std::size_t shown = std::min<std::size_t>(cores.size(), 4);
  for (std::size_t i = 0; i < shown; ++i) {
    if (i > 0) text += i + 1 == cores.size() ? " and " : ", ";
    text += cores[i].size() == 1 ? fmt::format("{}", cores[i].begin)
                                 : fmt::format("{} to {}", cores[i].begin, cores[i].end - 1);
  }
  return shown < cores.size() ? text + " and others" : text;
}

std::string describe_cores(const Machine& machine, const Ranges& cores) {
  if (!machine.options.mix.is_mixed()) return list_cores(cores);
  const Ranges vectors = subtract(cores, {machine.cube_cores()});
  Ranges cubes = subtract(cores, {machine.vector_cores()});
  const std::int64_t first = machine.cube_cores().begin;
  for (Range& run : cubes) run = {run.begin - first, run.end - first};
  if (cubes.empty()) return "vector " + list_cores(vectors);
  return "cube " + list_cores(cubes) + (vectors.empty() ? "" : ", and vector " + list_cores(vectors));
}

}  // namespace

void CrossCore::signal(Core& core, Site site, std::int64_t channel, Pipe pipe, Range senders, Range receivers) {
  Meeting& meeting = meetings_[{channel, senders.begin, senders.end, receivers.begin}];
  const std::int64_t number = meeting.signals[core.id]++;
  Round& round = meeting.rounds[number];
  join(round.frontier, core.order.signal_to_cores(pipe));
  if (++round.arrived < senders.size()) return;
  const auto frontier = std::make_shared<const Frontier>(std::move(round.frontier));
  meeting.rounds.erase(number);
  for (std::int64_t receiver = receivers.begin; receiver < receivers.end; ++receiver) {
    counters_[{channel, static_cast<std::uint32_t>(receiver)}].push_back(frontier);
  }
  // Only a core's own counter: another's may be long merely because that core has not had its turn yet.
  const bool is_flag = channel >= 0 && channel < kHardwareFlags;
  if (is_flag && counters_[{channel, core.id}].size() > kCounterLimit) {
    core.raise(check::kUnpairedFlag, site, {}, [] {
      return Wording{.message = fmt::format("a cross-core flag is set more than {} times with no wait", kCounterLimit),
                     .label = "overflows the flag's counter",
                     .fix = "pair each CrossCoreSetFlag with a CrossCoreWaitFlag"};
    });
  }
}

void CrossCore::wait(Core& core, Site site, std::int64_t channel) {
  auto& counter = counters_[{channel, core.id}];
  last_wait_[core.id] = site;
  core.machine.scheduler.wait_until([&] { return !counter.empty(); });
  core.order.wait_for_cores(*counter.front());
  counter.pop_front();
}

void CrossCore::finish(Machine& machine, std::span<const std::uint32_t> waiting) {
  // Cores that wait for one which crashed are a consequence.
  if (waiting.empty() || machine.trace.ending != LaunchEnd::completed) return;
  machine.end_as(LaunchEnd::broken);
  std::map<Site, Ranges> cores_by_site;
  Ranges absent{machine.all_cores()};
  for (const std::uint32_t core : waiting) {
    Ranges& cores = cores_by_site[last_wait_[core]];
    cores = unite(cores, {{core, core + 1}});
    absent = subtract(absent, cores);
  }
  const Site first = last_wait_[waiting.front()];
  machine.trace.faults.raise(check::kDeadlock, first, {}, waiting.front(), [&] {
    Wording wording{.message = fmt::format("deadlock: {} never returns", machine.trace.sites.call(first)),
                    .label = fmt::format("holds {}", describe_cores(machine, cores_by_site[first])),
                    .fix = "make every core reach each barrier equally often, also a core that has no data"};
    const CoreMix mix = machine.options.mix;
    if (mix.is_mixed())
      wording.fix += "; a flag of mode 2 that the cube core waits for must be set by each of its vector cores";
    if (waiting.size() == machine.resident_blocks() * (mix.cubes + mix.vectors) && !absent.empty()) {
      wording.seen = fmt::format("{} blocks were launched on {} {} cores, so {} cannot start until another ends",
                                 machine.options.blocks, machine.resident_blocks(), mix.cubes > 0 ? "cube" : "vector",
                                 describe_cores(machine, absent));
      wording.fix = fmt::format("launch at most {} blocks", machine.resident_blocks());
    } else {
      wording.seen = absent.empty() ? "every core waits"
                                    : fmt::format("{} ended without signalling", describe_cores(machine, absent));
    }
    for (const auto& [site, cores] : cores_by_site)
      wording.related.push_back({site, "holds " + describe_cores(machine, cores)});
    return wording;
  });
}

}  // namespace tileprobe
