#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "machine/order.h"
#include "trace/site.h"

namespace tileprobe {

class Pipes;

/// "MTE2_V": work of the second pipe waits for work of the first.
struct Event {
  Pipe from = Pipe::s;
  Pipe to = Pipe::s;

  [[nodiscard]] Event reversed() const { return {to, from}; }
  [[nodiscard]] std::size_t index() const { return Ordering::index(from) * kPipeCount + Ordering::index(to); }
};

std::string to_string(Event event);

/// A flag that a queue has raised on a buffer's behalf.
struct PendingEvent {
  Event event;
  int id = 0;
  Clock clock{};
};

/// The one-bit flags between the pipes of one core, and the ids by which they are told apart.
class Flags {
 public:
  explicit Flags(Pipes& core) : core_(core) {}

  void set(Site site, Event event, std::int64_t id);
  void wait(Site site, Event event, std::int64_t id);

  /// The lowest free id, which is not taken.
  int fetch_id(Site site, Event event);
  int allocate_id(Site site, Event event);
  void release_id(Event event, std::int64_t id);

  PendingEvent set_for_queue(Site site, Event event);
  void wait_for_queue(const PendingEvent& pending);

  /// Reports the flags that the kernel left up, and the waits that nothing answered.
  void finish();

 private:
  struct Flag {
    std::optional<Clock> raised;
    Site site = kNoSite;              ///< Of the set that raised it, or of the wait that found it down.
    std::uint32_t waiting_since = 0;  ///< The waiting pipe's first epoch after that wait.
  };

  bool check_id(Site site, Event event, std::int64_t id);
  void report_endless_wait(Event event, std::int64_t id, Site wait, Site late_set);

  Pipes& core_;
  std::map<std::pair<std::size_t, std::int64_t>, Flag> flags_;
  std::array<std::uint8_t, kPipeCount * kPipeCount> taken_{};
  std::array<std::uint8_t, kPipeCount * kPipeCount> taken_by_queues_{};
};

}  // namespace tileprobe
