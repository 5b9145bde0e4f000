#include "runtime/rehearsal.h"

#include <fmt/core.h>

#include "ir/spelling.h"
#include "machine/history.h"
#include "machine/pipes.h"
#include "passes/hardware.h"
#include "runtime/hazards.h"
#include "runtime/ledger.h"

namespace tileprobe::runtime {
namespace {

std::string describe_bytes(ir::Space space, Range bytes) {
  if (space == ir::Space::global) return "the task's scratch in GM";
  return fmt::format("bytes {} to {} of {}", bytes.begin, bytes.end - 1, name(space));
}

/// From the first byte of the window to its last, or its fractals.
Ranges bytes_read(const Command& command, const Place& place, const ir::Graph& graph) {
  const std::optional<Box>& window = command.window;
  const ir::Type& type = graph.type(command.node->operands.front());
  if (!window || !place.is_on_chip || type.shape.size() < (place.fractals ? 2 : 1)) return {place.bytes};
  if (count_of(window->extents) == 0) return {};
  const std::int64_t start = place.bytes.begin;
  if (place.fractals) {
    if (place.fractals->bytes() != place.bytes.size()) return {place.bytes};
    const auto from_end = [&](int axis) {
      return Range{window->offsets.end()[axis], window->offsets.end()[axis] + window->extents.end()[axis]};
    };
    Ranges fractals = place.fractals->footprint(from_end(-2), from_end(-1));
    for (Range& run : fractals) run = {start + run.begin, start + run.end};
    return fractals;
  }
  const Range span = span_of(*window, type.shape);
  return {
      {start + span.begin * bits(type.dtype) / 8, start + static_cast<std::int64_t>(bytes_of(type.dtype, span.end))}};
}

/// Whether hardware has read each element of the operand before the result reaches its bytes.
bool may_replace(const ir::Node& node, std::size_t operand, const ir::Type& old, const ir::Type& made) {
  if (old.address != made.address) return false;
  if (node.is("matmul")) return operand == 2;
  if (node.is("reshape") || node.is("bitcast") || node.is("clone")) return true;
  return node.operation->spread == ir::Spread::elementwise && count_of(old.shape) == count_of(made.shape) &&
         bits(made.dtype) <= bits(old.dtype);
}

/// A core whose sites are the places of the commands, from 1, so that a stamp or a fault names a node and not a line.
class RehearsingCore final : public Pipes {
 public:
  RehearsingCore(std::span<Command> commands, const ir::Graph& graph, const Chip& chip, Ordering& ordering,
                 Faults& flag_faults, bool has_syncs)
      : Pipes(0, ordering, flag_faults),
        commands_(commands),
        graph_(graph),
        chip_(chip),
        flag_faults_(flag_faults),
        has_syncs_(has_syncs) {}

  [[nodiscard]] const std::string& call(Site site) const override { return called_ = describe(*at(site).node); }

  std::vector<Hazard> run() {
    for (site_ = 1; site_ <= commands_.size() && hazards_.size() + flag_faults_.all().size() < kMostHazardsOfOne;
         ++site_)
      at(site_).kind == Command::Kind::work ? work(at(site_)) : sync(at(site_));
    if (site_ > commands_.size()) flags.finish();
    // A flag that is wrong comes before the races that it lets through.
    std::vector<Hazard> all;
    for (const Fault& fault : flag_faults_.all()) {
      if (fault.stands()) all.push_back(flag_hazard(fault));
    }
    std::ranges::move(hazards_, std::back_inserter(all));
    return all;
  }

 private:
  [[nodiscard]] Command& at(Site site) const { return commands_[site - 1]; }

  void sync(const Command& command) {
    if (!has_syncs_) return;
    if (command.kind == Command::Kind::set_flag) flags.set(site_, command.event, command.flag);
    if (command.kind == Command::Kind::wait_flag) flags.wait(site_, command.event, command.flag);
    if (command.kind == Command::Kind::barrier) order.order(command.pipe, command.pipe);
    if (command.kind == Command::Kind::full_barrier) order.drain();
  }

  [[nodiscard]] Hazard flag_hazard(const Fault& fault) const {
    const ir::Node& node = *at(fault.site).node;
    Hazard hazard{fault.check, &node};
    hazard.wording = {.message = fault.wording.message,
                      .label = fmt::format("{} {}", describe(node), fault.wording.label),
                      .fix = "pair each `set_flag` with one later `wait_flag` of the same pipes and id"};
    for (const auto& [site, role] : fault.wording.related) {
      if (site == kNoSite) continue;
      hazard.other = at(site).node;
      hazard.wording.related.push_back({hazard.other->site, fmt::format("{} {}", describe(*hazard.other), role)});
    }
    return hazard;
  }

  void work(Command& command) {
    const ir::Node& node = *command.node;
    for (std::size_t i = 0; i < command.operands.size(); ++i) {
      const Place* place = command.operands[i];
      if (place == nullptr) continue;
      for (const Range bytes : bytes_read(command, *place, graph_)) {
        check_owner(*place, bytes);
        touch(*place, bytes, Access::read);
      }
    }
    for (std::size_t i = 0; i < command.results.size(); ++i) {
      const Place& place = *command.results[i];
      makers_[&place] = site_;
      check_address(node, place);
      check_overlap(command, i);
      touch(place, place.bytes, Access::write);
    }
    command.epoch = has_syncs_ ? order.epoch(command.pipe) : 0;
    command.awaited = order.awaited(command.pipe);
  }

  /// A tile at an address that the chip lacks has its own hazard.
  Memory* memory_of(const Place& place) {
    return place.is_on_chip || place.space == ir::Space::global ? &memories_[static_cast<std::size_t>(place.space)]
                                                                : nullptr;
  }

  void touch(const Place& place, Range bytes, Access access) {
    Memory* memory = memory_of(place);
    if (memory == nullptr) return;
    const Command& command = at(site_);
    for_each_conflict(*memory, has_syncs_ ? bytes : Range{}, access, [&](Range run, const Stamp& earlier) {
      if (earlier.site == site_ || earlier.precedes(command.pipe, order)) return;
      hazards_.push_back(
          pipe_race(command, access, at(earlier.site), earlier.access, describe_bytes(place.space, run)));
      order.order(earlier.pipe, command.pipe);  // As the repair would.
    });
    remember_access(*memory, bytes, {order.epoch(command.pipe), id, site_, command.pipe, access}, order);
  }

  void check_owner(const Place& place, Range bytes) {
    const Memory* memory = memory_of(place);
    if (memory == nullptr) return;
    Site& maker = makers_.at(&place);
    memory->history.visit(bytes, [&](Range run, const History& history) {
      if (maker == kNoSite || history.write.site == maker) return;
      const ir::Node &reader = *at(site_).node, &writer = *at(history.write.site).node, &owner = *at(maker).node;
      hazards_.push_back(
          {.check = &check::kOverlap,
           .node = &reader,
           .other = &writer,
           .wording = {.message = fmt::format("{} reads the tile of {}, which {} has overwritten", describe(reader),
                                              describe(owner), describe(writer)),
                       .label = "reads " + describe_bytes(place.space, run),
                       .fix = "give the two tiles addresses of their own for as long as both are needed",
                       .related = {{writer.site, "overwrites those bytes"}, {owner.site, "makes the tile"}}}});
      maker = kNoSite;  // Once for a tile.
    });
  }

  void check_address(const ir::Node& node, const Place& place) {
    if (memory_of(place) != nullptr) return;
    const std::int64_t capacity = passes::capacity(place.space, chip_);
    const bool is_past = place.bytes.end > capacity;
    hazards_.push_back(
        {.check = is_past ? &check::kCapacity : &check::kMisaligned,
         .node = &node,
         .wording = {.message = is_past ? fmt::format("{} puts a tile past the end of {}, which has {} bytes",
                                                      describe(node), name(place.space), capacity)
                                        : fmt::format("{} puts a tile at an address that is not a multiple of {}",
                                                      describe(node), passes::alignment(place.space)),
                     .label = "writes " + describe_bytes(place.space, place.bytes)}});
  }

  void check_overlap(const Command& command, std::size_t result) {
    const ir::Node& node = *command.node;
    const Place& made = *command.results[result];
    const auto overlaps = [&](const Place* other) {
      return other != nullptr && other->space == made.space && other->bytes.overlaps(made.bytes);
    };
    const auto add = [&](const Place& old, std::string_view what) {
      const Site maker = makers_.at(&old);
      const ir::Node* other = maker == kNoSite ? nullptr : at(maker).node;
      hazards_.push_back({.check = &check::kOverlap,
                          .node = &node,
                          .other = other,
                          .wording = {.message = fmt::format("{} writes its result over {}", describe(node), what),
                                      .label = "writes " + describe_bytes(made.space, made.bytes & old.bytes),
                                      .fix = "give the result an address of its own",
                                      .related = {{other != nullptr ? other->site : kNoSite, "makes that tile"}}}});
    };
    for (std::size_t i = 0; i < result; ++i) {
      if (overlaps(command.results[i])) return add(*command.results[i], "its other result");
    }
    for (std::size_t i = 0; i < command.operands.size(); ++i) {
      if (overlaps(command.operands[i]) &&
          !may_replace(node, i, graph_.type(node.operands[i]), graph_.type(node.results[result])))
        return add(*command.operands[i], "an operand that it has still to read");
    }
  }

  std::span<Command> commands_;
  const ir::Graph& graph_;
  const Chip& chip_;
  const Faults& flag_faults_;
  bool has_syncs_;
  std::array<Memory, kSpaceCount> memories_;
  std::unordered_map<const Place*, Site> makers_;
  std::vector<Hazard> hazards_;
  Site site_ = kNoSite;
  mutable std::string called_;
};

}  // namespace

std::vector<Hazard> rehearse(std::span<Command> commands, const ir::Graph& graph, const Chip& chip, bool has_syncs) {
  Ordering order(0);
  Faults flag_faults;
  return RehearsingCore(commands, graph, chip, order, flag_faults, has_syncs).run();
}

Hazard pipe_race(const Command& later, Access access, const Command& earlier, Access earlier_access,
                 std::string_view bytes) {
  const std::string_view from = name(earlier.pipe), to = name(later.pipe);
  return {.check = &check::kPipeRace,
          .node = later.node,
          .other = earlier.node,
          .wording = {
              .message = fmt::format("nothing makes {} wait for {}, which {} the same data", describe(*later.node),
                                     describe(*earlier.node), verb(earlier_access)),
              .label = fmt::format("{} {} on pipe {}", verb(access), bytes, to),
              .fix = from == to ? fmt::format("put `barrier pipe={}` between the two", to)
                                : fmt::format("put `set_flag` and `wait_flag` from {} to {} between the two", from, to),
              .related = {{earlier.node->site, fmt::format("{} them first, on pipe {}", verb(earlier_access), from)}}}};
}

}  // namespace tileprobe::runtime
