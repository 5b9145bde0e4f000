#include "machine/races.h"

#include <fmt/core.h>

#include <cstring>

#include "machine/history.h"

namespace tileprobe {
namespace {

// A poll goes round a few flags, one for each core at most, far more often than a loop that uses what it reads.
constexpr std::size_t kMostPolledPlaces = 48;
constexpr std::int64_t kRepeatsOfAPoll = 4096;
constexpr std::int64_t kRepeatsBeforeYield = 64;

/// One access, and whose memory it is: a buffer's or a region's.
struct Touch {
  Instruction& instruction;
  Memory& memory;
  const Buffer* buffer;
  const Region* region;
  Range bytes;
  Access access;
  const std::byte* incoming;
  bool is_poll;

  [[nodiscard]] Subject subject() const { return buffer != nullptr ? buffer->subject() : instruction.subject(*region); }

  [[nodiscard]] std::string describe(Range run) const {
    if (region != nullptr) return describe_elements(*region, region->dtype(), run);
    return fmt::format("bytes {} to {} of the buffer", run.begin - buffer->range.begin,
                       run.end - buffer->range.begin - 1);
  }

  [[nodiscard]] bool changes_nothing(Range run) const {
    return incoming != nullptr &&
           std::memcmp(memory.data + run.begin, incoming + (run.begin - bytes.begin), run.size()) == 0;
  }
};

bool compiler_orders(const Core& core, Pipe earlier, Pipe later) {
  if (core.is_cube || !core.machine.options.auto_sync) return false;
  return earlier == Pipe::s || later == Pipe::s || (earlier == Pipe::v && later == Pipe::v);
}

std::string remedy(const Touch& touch, Event event) {
  if (event.from == event.to) return fmt::format("put PipeBarrier<PIPE_{}>() between the two", name(event.to));
  if (event.from == Pipe::fix && !touch.instruction.core.is_cube)
    return "wait for the Matmul first, with WaitIterateAll or WaitIterateBatch";
  const std::string flags = fmt::format("put SetFlag and WaitFlag<HardEvent::{}> between the two", to_string(event));
  if (touch.buffer == nullptr || touch.buffer->queue == kNoQueue) return flags;
  const Event forward = touch.instruction.core.layout.queues[touch.buffer->queue].forward;
  if (forward.index() == event.index()) {
    return "EnQue the tensor after the first and DeQue it before the second, or " + flags;
  }
  if (forward.reversed().index() == event.index()) {
    return "FreeTensor after the first and AllocTensor before the second, or " + flags;
  }
  return fmt::format("this queue orders only {} with {}: use one whose position fits, or {}", name(forward.from),
                     name(forward.to), flags);
}

void report_pipe_race(const Touch& touch, Range run, const Stamp& earlier) {
  Instruction& instruction = touch.instruction;
  instruction.remark(check::kPipeRace, touch.subject(), [&] {
    const std::string& other = instruction.core.call(earlier.site);
    return Wording{
        .message = fmt::format("nothing makes {} wait for the {} that {} the same data", instruction.call(),
                               other == instruction.call() ? "earlier " + other : other, verb(earlier.access)),
        .label = fmt::format("{} {} on pipe {}", verb(touch.access), touch.describe(run), name(instruction.pipe)),
        .seen =
            earlier.pipe == instruction.pipe
                ? fmt::format(
                      "pipe {} may start an instruction before the last has finished, so nothing guarantees the order",
                      name(earlier.pipe))
                : fmt::format("pipes {} and {} run side by side, so nothing guarantees the order", name(earlier.pipe),
                              name(instruction.pipe)),
        .fix = remedy(touch, {earlier.pipe, instruction.pipe}),
        .related = {
            {earlier.site, fmt::format("{} those bytes first, on pipe {}", verb(earlier.access), name(earlier.pipe))}}};
  });
}

void report_core_race(const Touch& touch, Range run, const Stamp& earlier) {
  Instruction& instruction = touch.instruction;
  Core& core = instruction.core;
  // The write is the better place: it is what a repair moves or orders.
  const Stamp current = instruction.stamp(touch.access);
  const Stamp& writer = touch.access == Access::read ? earlier : current;
  const Stamp& other = touch.access == Access::read ? current : earlier;
  const std::int32_t index = core.raise(check::kCoreRace, writer.site, touch.subject(), [&] {
    const std::string first = core.machine.name_of(writer.core), second = core.machine.name_of(other.core);
    const bool are_partners =
        core.machine.cube_cores().contains(writer.core) != core.machine.cube_cores().contains(other.core);
    const bool mixed = (writer.access == Access::atomic) != (other.access == Access::atomic);
    return Wording{
        .message = fmt::format("{} {} a part of `{}` that {} {}, and nothing orders them", first, verb(writer.access),
                               touch.region->name, second, verb(other.access)),
        .label = fmt::format("{} {} on {}", verb(writer.access), touch.describe(run), first),
        .seen = "cores run in no defined order",
        .fix = are_partners ? fmt::format("put CrossCoreSetFlag<2, PIPE_{}> after the first access, and "
                                          "CrossCoreWaitFlag before the second",
                                          name(earlier.pipe))
               : mixed      ? "put SyncAll between the plain access and the atomic writes"
                       : "give each core a share of its own; put SyncAll between the two if one core hands data to "
                         "another, or use SetAtomicAdd if they add up",
        .related = {{other.site, fmt::format("{} the same elements on {}", verb(other.access), second)}}};
  });
  Fault& fault = core.machine.trace.faults[index];
  if (other.access == Access::read && fault.count == 1) fault.suspect = fault.wording.related.front();
}

void note_same_values(const Touch& touch, Range run, const Stamp& earlier) {
  Instruction& instruction = touch.instruction;
  instruction.remark(check::kSameValues, touch.subject(), [&] {
    const bool one_core = earlier.core == instruction.core.id;
    return Wording{.message = one_core ? "two copies write the same bytes in no defined order"
                                       : fmt::format("cores {} and {} touch the same part of `{}` in no defined order",
                                                     earlier.core, instruction.core.id, touch.region->name),
                   .label = fmt::format("writes {} again", touch.describe(run)),
                   .seen = "the values were the same, so the order did not matter in this run",
                   .related = {{earlier.site, fmt::format("{} the same bytes", verb(earlier.access))}}};
  });
}

void accept_poll(Instruction& instruction, const Stamp& write) {
  Machine& machine = instruction.core.machine;
  if (std::ranges::count(machine.trace.polls, instruction.site) == 0) machine.trace.polls.push_back(instruction.site);
  // All that the writer has issued, which may be more than the flag promises: a missed race, never a false one.
  instruction.core.order.wait_for_cores(machine.orders[write.core].signal_everything());
}

void check_against(const Touch& touch, Range run, const Stamp& earlier, const Stamp& current) {
  Instruction& instruction = touch.instruction;
  if (instruction.follows(earlier)) return;
  if (earlier.core != current.core) {
    if (touch.is_poll) return accept_poll(instruction, earlier);
    if (instruction.core.machine.options.intervention.cores_in_series) return;
    return touch.changes_nothing(run) ? note_same_values(touch, run, earlier) : report_core_race(touch, run, earlier);
  }
  if (earlier.instruction == current.instruction) return;
  if (!compiler_orders(instruction.core, earlier.pipe, current.pipe)) {
    if (earlier.pipe == current.pipe && current.pipe != Pipe::v && touch.changes_nothing(run)) {
      return note_same_values(touch, run, earlier);
    }
    report_pipe_race(touch, run, earlier);
  }
  // The sync that the compiler inserts is a real one. After a report, it stands for the repair.
  instruction.core.order.order(earlier.pipe, current.pipe);
}

void track(const Touch& touch) {
  Instruction& instruction = touch.instruction;
  const Stamp before = instruction.stamp(touch.access);
  for_each_conflict(touch.memory, touch.bytes, touch.access,
                    [&](Range run, const Stamp& earlier) { check_against(touch, run, earlier, before); });
  // An inserted barrier has started a new epoch, to which this access belongs.
  const bool is_new = remember_access(touch.memory, touch.bytes, instruction.stamp(touch.access),
                                      instruction.core.order, touch.is_poll);
  if (is_new) {
    ++instruction.core.progress;
    instruction.core.machine.progress.store(instruction.core.machine.progress + 1, std::memory_order_relaxed);
  }
}

}  // namespace

void track_ub(Instruction& instruction, const Buffer& buffer, Range bytes, Access access, const std::byte* incoming) {
  // An overrun has its own fault; the races that it causes in the neighbour would only repeat it.
  const Range own = buffer.state == Buffer::State::declared ? bytes : bytes & buffer.range;
  if (incoming != nullptr) incoming += own.begin - bytes.begin;
  track({instruction, instruction.core.ub, &buffer, nullptr, own, access, incoming, false});
}

void track_gm(Instruction& instruction, Region& region, Range bytes, Access access, const std::byte* incoming,
              bool is_poll) {
  track({instruction, region, nullptr, &region, bytes, access, incoming, is_poll});
}

bool yield_if_polling(Instruction& instruction, const std::byte* address) {
  Core& core = instruction.core;
  Machine& machine = core.machine;
  auto watch = std::ranges::find(core.poll_watches, instruction.site, &PollWatch::site);
  if (watch == core.poll_watches.end()) watch = core.poll_watches.insert(watch, {.site = instruction.site});
  const bool is_new_place = std::ranges::find(watch->places, address) == watch->places.end();
  if (watch->progress != core.progress || (is_new_place && watch->places.size() == kMostPolledPlaces))
    watch->places.clear();
  if (is_new_place) watch->places.push_back(address);
  watch->repeats = is_new_place ? 0 : watch->repeats + 1;
  watch->progress = core.progress;

  const bool is_known = std::ranges::count(machine.options.intervention.polls, instruction.site) > 0 ||
                        std::ranges::count(machine.trace.polls, instruction.site) > 0;
  const bool is_poll = is_known || watch->repeats >= kRepeatsOfAPoll;
  if (is_poll && watch->repeats > 0 && watch->repeats % kRepeatsBeforeYield == 0) machine.scheduler.yield();
  return is_poll;
}

std::string describe_elements(const Region& region, DType dtype, Range bytes) {
  const std::int64_t first = element_count(dtype, bytes.begin);
  const std::int64_t last = first + element_count(dtype, bytes.size() - 1);
  return first == last ? fmt::format("{}[{}]", region.name, first)
                       : fmt::format("{0}[{1}] to {0}[{2}]", region.name, first, last);
}

}  // namespace tileprobe
