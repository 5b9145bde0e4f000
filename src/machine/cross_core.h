#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/ranges.h"
#include "machine/order.h"
#include "trace/site.h"

namespace tileprobe {

class Core;
class Machine;

/// Counters by which cores wait for each other. A channel is any number that both sides agree on.
class CrossCore {
 public:
  /// Signals after the earlier work of one pipe. Once every core in `senders` has, each core in `receivers` may pass
  /// one wait on the channel.
  void signal(Core& core, Site site, std::int64_t channel, Pipe pipe, Range senders, Range receivers);

  void wait(Core& core, Site site, std::int64_t channel);

  /// Reports a deadlock among the cores that were left waiting.
  void finish(Machine& machine, std::span<const std::uint32_t> waiting);

 private:
  struct Round {
    Frontier frontier;
    std::int64_t arrived = 0;
  };
  struct Meeting {
    std::map<std::uint32_t, std::int64_t> signals;  ///< By core.
    std::map<std::int64_t, Round> rounds;
  };

  std::map<std::array<std::int64_t, 4>, Meeting> meetings_;  // By channel, senders and first receiver.
  std::map<std::pair<std::int64_t, std::uint32_t>, std::deque<std::shared_ptr<const Frontier>>> counters_;
  std::map<std::uint32_t, Site> last_wait_;
};

}  // namespace tileprobe
