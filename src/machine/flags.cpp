#include "machine/flags.h"

#include <fmt/core.h>

#include <bit>

#include "machine/pipes.h"

namespace tileprobe {
namespace {

constexpr int kIdCount = 8;

// One missing or mistyped call leaves both directions between two pipes unpaired, so they are one subject.
Subject subject_of(Event event) {
  return {Subject::Kind::flag, static_cast<std::uint32_t>(std::min(event.index(), event.reversed().index()))};
}

Event event_at(std::size_t index) {
  return {static_cast<Pipe>(index / kPipeCount), static_cast<Pipe>(index % kPipeCount)};
}

}  // namespace

std::string to_string(Event event) { return fmt::format("{}_{}", name(event.from), name(event.to)); }

bool Flags::check_id(Site site, Event event, std::int64_t id) {
  if (id >= 0 && id < kIdCount) return true;
  core_.raise(check::kUnpairedFlag, site, subject_of(event), [&] {
    return Wording{.message = fmt::format("{} is given the event id {}, and ids run from 0 to 7", core_.call(site), id),
                   .label = fmt::format("uses id {} of {}", id, to_string(event)),
                   .fix = "take the id from FetchEventID or AllocEventID"};
  });
  return false;
}

void Flags::set(Site site, Event event, std::int64_t id) {
  if (event.from == event.to) return core_.order.order(event.from, event.to);
  if (check_id(site, event, id) && (taken_by_queues_[event.index()] >> id & 1) != 0) {
    core_.raise(check::kFlagId, site, {}, [&] {
      return Wording{.message = fmt::format("SetFlag uses id {} of {} while a queue holds it", id, to_string(event)),
                     .label = "raises a flag that EnQue or FreeTensor has raised too",
                     .fix = "take the id from FetchEventID or AllocEventID"};
    });
  }
  Flag& flag = flags_[{event.index(), id}];
  const Clock clock = core_.order.signal(event.from);
  if (flag.waiting_since != 0) {
    // A wait may be issued before its set, unless the set itself waits for the work that is held back.
    const bool is_cycle = clock[Ordering::index(event.to)] >= flag.waiting_since;
    flag.waiting_since = 0;
    if (!is_cycle) return core_.order.wait(event.to, clock);
    report_endless_wait(event, id, flag.site, site);
  }
  if (flag.raised) {
    // If the wait that was meant for it names another id, that is the mistake.
    for (const auto& [key, other] : flags_) {
      if (key.first == event.index() && other.waiting_since != 0)
        report_endless_wait(event, key.second, other.site, kNoSite);
    }
    core_.raise(check::kUnpairedFlag, site, subject_of(event), [&] {
      return Wording{.message = fmt::format("SetFlag raises flag {} of {}, which is already up", id, to_string(event)),
                     .label = "sets the flag again before any WaitFlag; hardware may hang",
                     .fix =
                         "wait for the flag between the two sets, or use another id (FetchEventID gives the same "
                         "id twice; AllocEventID does not)",
                     .related = {{flag.site, "raises it first"}}};
    });
  }
  flag = {.raised = clock, .site = site};
}

void Flags::wait(Site site, Event event, std::int64_t id) {
  if (event.from == event.to) return;
  check_id(site, event, id);
  Flag& flag = flags_[{event.index(), id}];
  if (flag.raised) {
    core_.order.wait(event.to, *flag.raised);
    flag = {};
    return;
  }
  // Go on as if the flag had been set just now, so that no race is reported for the same mistake.
  core_.order.order(event.from, event.to);
  if (event.to == Pipe::s) return report_endless_wait(event, id, site, kNoSite);
  if (flag.waiting_since != 0) return report_endless_wait(event, id, flag.site, kNoSite);
  core_.order.signal(event.to);
  flag = {.site = site, .waiting_since = core_.order.epoch(event.to)};
}

void Flags::report_endless_wait(Event event, std::int64_t id, Site wait, Site late_set) {
  core_.raise(check::kDeadlock, wait, subject_of(event), [&] {
    return Wording{
        .message = fmt::format("WaitFlag waits for flag {} of {}, which nothing sets in time", id, to_string(event)),
        .label = "never returns on hardware",
        .fix = fmt::format("put SetFlag<HardEvent::{}> with the same id before it; a wait at the top of a "
                           "loop needs one set ahead of the loop",
                           to_string(event)),
        .related = {{late_set, "sets it only after work that the wait holds back"}}};
  });
}

int Flags::fetch_id(Site site, Event event) {
  const int id = std::countr_one(taken_[event.index()]);
  if (id < kIdCount) return id;
  core_.raise(check::kUnpairedFlag, site, subject_of(event), [&] {
    return Wording{
        .message = fmt::format("all {} ids of {} are taken", kIdCount, to_string(event)),
        .label = "needs one more",
        .fix = "pair each AllocEventID with a ReleaseEventID, and keep to 8 buffers for each queue position"};
  });
  return kIdCount - 1;
}

int Flags::allocate_id(Site site, Event event) {
  const int id = fetch_id(site, event);
  taken_[event.index()] |= 1U << id;
  return id;
}

void Flags::release_id(Event event, std::int64_t id) {
  if (id >= 0 && id < kIdCount) taken_[event.index()] &= ~(1U << id);
}

PendingEvent Flags::set_for_queue(Site site, Event event) {
  const int id = allocate_id(site, event);
  taken_by_queues_[event.index()] |= 1U << id;
  return {event, id, core_.order.signal(event.from)};
}

void Flags::wait_for_queue(const PendingEvent& pending) {
  release_id(pending.event, pending.id);
  taken_by_queues_[pending.event.index()] &= ~(1U << pending.id);
  core_.order.wait(pending.event.to, pending.clock);
}

void Flags::finish() {
  for (const auto& [key, flag] : flags_) {
    if (flag.waiting_since != 0) report_endless_wait(event_at(key.first), key.second, flag.site, kNoSite);
  }
  for (const auto& entry : flags_) {
    if (!entry.second.raised) continue;
    const Event event = event_at(entry.first.first);
    core_.raise(check::kUnpairedFlag, entry.second.site, subject_of(event), [&] {
      return Wording{.message = fmt::format("flag {} of {} is still up when the kernel ends", entry.first.second,
                                            to_string(event)),
                     .label = "has no WaitFlag; the next kernel would find the flag raised",
                     .fix = fmt::format("add WaitFlag<HardEvent::{}> with the same id", to_string(event))};
    });
  }
}

}  // namespace tileprobe
