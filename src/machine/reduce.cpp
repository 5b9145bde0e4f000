#include "machine/reduce.h"

#include <cstring>

#include "machine/compute.h"
#include "machine/reduce_flow.h"
#include "machine/vector.h"

namespace tileprobe {
namespace {

struct Partials {
  Values values;
  std::vector<std::int64_t> groups;
  std::vector<std::int64_t> winners;  ///< Lanes within the group.
  flow::Ids winner_ids;
};

/// The selected lanes of one group, as runs of lane numbers, and where their values start.
struct Group {
  std::int64_t number = 0;
  std::int64_t first_value = 0;
  Ranges lanes;
};

std::vector<Group> groups_of(const Lanes& lanes, std::int64_t size) {
  std::vector<Group> groups;
  std::int64_t seen = 0;
  for (const Range run : lanes.numbers()) {
    for (std::int64_t lane = run.begin; lane < run.end;) {
      const std::int64_t count = std::min(size - lane % size, run.end - lane);
      if (groups.empty() || groups.back().number != lane / size) groups.push_back({lane / size, seen, {}});
      groups.back().lanes.push_back({lane % size, lane % size + count});
      lane += count;
      seen += count;
    }
  }
  return groups;
}

/// A masked lane keeps its place in the tree, which matters to the rounding.
Values with_identity_between(Reduction reduction, const Values& values, const Group& group) {
  Values spread(values.dtype(), group.lanes.back().end);
  for (std::int64_t i = 0; i < spread.count(); ++i)
    store(values.dtype(), spread.mutable_data(), i, identity(reduction));
  walk(group.lanes, [&](Range run, std::int64_t offset) {
    spread.assign(run.begin, values, group.first_value + offset, run.size());
  });
  return spread;
}

Partials fold_groups(Instruction& instruction, Reduction reduction, const Lanes& lanes, std::int64_t size,
                     const Values& values) {
  const std::vector<Group> groups = groups_of(lanes, size);
  Partials partials{Values(values.dtype(), std::ssize(groups)), {}, {}};
  for (const Group& group : groups) {
    const std::int64_t index = std::ssize(partials.groups);
    const auto fold_range = [&](const Values& from, Range range) {
      return fold(instruction, reduction, Order::tree, from, range, partials.values, index);
    };
    const std::int64_t end = group.lanes.back().end;
    const bool is_prefix = total_size(group.lanes) == end;
    partials.winners.push_back(is_prefix ? fold_range(values, {group.first_value, group.first_value + end})
                                         : fold_range(with_identity_between(reduction, values, group), {0, end}));
    partials.groups.push_back(group.number);
  }
  return partials;
}

std::int64_t result_bytes(DType dtype, Winner winner) {
  if (winner == Winner::index) return sizeof(std::uint32_t);
  return byte_size(dtype, winner == Winner::value ? 1 : 2);
}

DType index_type(DType dtype, Winner winner) {
  return winner == Winner::index || bits(dtype) == 32 ? DType::u32 : DType::u16;
}

void record(Instruction& instruction, flow::Recipe recipe, const Lanes& lanes, std::int64_t group_lanes,
            const Values& operand, Partials& results, Winner winner) {
  if (!instruction.recorder) return;
  recipe.overflow = overflow_for(instruction, operand.dtype());
  FoldIds ids = record_fold(*instruction.recorder, std::move(recipe), lanes, group_lanes, operand, results.values,
                            std::span(results.winners).first(winner == Winner::value ? 0 : results.winners.size()),
                            index_type(operand.dtype(), winner));
  results.values.set_ids(ids.values);
  results.winner_ids = std::move(ids.places);
}

Values lay_out(const Origins& origins, const Partials& partials, Winner winner) {
  const DType dtype = partials.values.dtype();
  const std::int64_t width = element_count(dtype, result_bytes(dtype, winner));
  Values results(dtype, partials.values.count() * width);
  for (std::int64_t i = 0; i < partials.values.count(); ++i) {
    if (winner != Winner::value) {
      const std::int64_t first = i * width + (winner == Winner::value_then_index ? 1 : 0);
      const Range place{first, first + (winner == Winner::index ? width : 1)};
      std::memcpy(results.mutable_data(first), &partials.winners[i], byte_size(dtype, place.size()));
      const Taint taint = partials.values.taint(i);
      results.set_taint(place, origins[taint].kind == Origin::Kind::nonfinite ? kClean : taint);
      if (partials.winner_ids.size() > 0) {
        results.ids().assign(byte_size(dtype, first), index_type(dtype, winner),
                             flow::Ids({partials.winner_ids.at(i), 1, 1}));
      }
    }
    if (winner != Winner::index)
      results.assign(i * width + (winner == Winner::index_then_value ? 1 : 0), partials.values, i);
  }
  return results;
}

/// Without an index, later levels reuse the first level's space. With one, each level has a place of its own.
std::int64_t work_bytes(const Values& first_level, const Lanes& lanes, bool with_index) {
  std::int64_t bytes = byte_size(first_level.dtype(), first_level.count());
  for (std::int64_t count = first_level.count(); with_index && count > 2;) {
    count = 2 * divide_up(count, lanes.per_repeat());
    bytes = round_up(bytes, kBlockBytes) + byte_size(first_level.dtype(), count);
  }
  return bytes;
}

void spill(Instruction& instruction, const Local& work, const Lanes& lanes, Values first_level, bool with_index) {
  const Range needed{work.address, work.address + work_bytes(first_level, lanes, with_index)};
  if (!instruction.admit(work, needed, Access::write)) return;
  if (instruction.core.machine.options.intervention.spared_scratch == instruction.site) return;
  const Origin scratch{.kind = Origin::Kind::scratch, .maker = instruction.site};
  first_level.set_taint({0, first_level.count()}, instruction.origins().add(scratch));
  instruction.store(work, {{work.address, work.address + byte_size(work.dtype, first_level.count())}}, first_level);
}

std::int64_t lane_number(const Lanes& lanes, std::int64_t index) {
  for (const Range run : lanes.numbers()) {
    if (index < run.size()) return run.begin + index;
    index -= run.size();
  }
  return 0;
}

void keep_in_register(Instruction& instruction, Reduction reduction, const Partials& partials,
                      std::int64_t group_lanes) {
  Registers& registers = instruction.core.registers;
  const Values& values = partials.values;
  std::uint64_t kept = 0;
  const std::size_t best =
      reduce(reduction, Order::left_to_right, values.dtype(), &kept, values.data(), values.count());
  if (instruction.core.scalars) {
    registers.folded = Values::scalar(values.dtype(), kept);
    if (reduction != Reduction::sum || values.count() == 1)
      registers.folded.assign(0, values, static_cast<std::int64_t>(best));
  }
  if (reduction == Reduction::sum) {
    registers.reduction_result = kept;
  } else {
    registers.extreme = kept | static_cast<std::uint64_t>(partials.groups[best] * group_lanes + partials.winners[best])
                                   << 32;
  }
}

}  // namespace

void reduce_groups(Instruction& instruction, Reduction reduction, const Lanes& lanes, std::int64_t group_lanes,
                   const Local& target, std::int64_t target_stride, const Strided& source, Winner winner) {
  if (lanes.numbers().empty()) return;
  const auto values = load_source(instruction, lanes, {source});
  if (!values) return instruction.skip(target);
  Partials partials = fold_groups(instruction, reduction, lanes, group_lanes, *values);
  record(instruction, {.reduction = reduction}, lanes, group_lanes, *values, partials, winner);

  const std::int64_t bytes = result_bytes(target.dtype, winner);
  const std::int64_t per_repeat = lanes.per_repeat() / group_lanes;
  Ranges written;
  for (const std::int64_t group : partials.groups) {
    const std::int64_t address =
        target.address + (group / per_repeat * target_stride * per_repeat + group % per_repeat) * bytes;
    append(written, {address, address + bytes});
  }
  const std::int64_t alignment = std::min(bytes * per_repeat, kBlockBytes);
  if (!instruction.admit(target, extent(written), Access::write, alignment)) return instruction.skip(target);
  instruction.store(target, written, lay_out(instruction.origins(), partials, winner));
  if (per_repeat == 1) keep_in_register(instruction, reduction, partials, group_lanes);
}

void reduce_all(Instruction& instruction, Reduction reduction, const Lanes& lanes, const Local& target,
                const Strided& source, const Local& work, bool with_index) {
  if (lanes.numbers().empty()) return;
  const auto values = load_source(instruction, lanes, {source});
  if (!values) return instruction.skip(target);
  const bool is_sum = reduction == Reduction::sum;
  const bool is_running_sum = is_sum && lanes.is_contiguous();
  const Partials partials = fold_groups(instruction, reduction, lanes, lanes.per_repeat(), *values);

  // No order changes a maximum, and in one fold padding is judged against all the data.
  const Values& last_level = is_sum ? partials.values : *values;
  Partials total{Values(target.dtype, 1), {0}, {}};
  const Order order = is_running_sum ? Order::left_to_right : Order::tree;
  total.winners = {
      lane_number(lanes, fold(instruction, reduction, order, last_level, {0, last_level.count()}, total.values, 0))};

  const Origins& origins = instruction.origins();
  if (!is_running_sum)
    spill(instruction, work, lanes, lay_out(origins, partials, is_sum ? Winner::value : Winner::value_then_index),
          with_index);
  const Winner winner = with_index ? Winner::value_then_index : Winner::value;
  record(instruction, {.reduction = reduction, .order = order, .chunk = is_sum ? lanes.per_repeat() : 0}, lanes,
         lanes.numbers().back().end, *values, total, winner);
  const Values result = lay_out(origins, total, winner);
  const Range written{target.address, target.address + byte_size(target.dtype, result.count())};
  if (!instruction.admit(target, written, Access::write, byte_size(target.dtype))) return instruction.skip(target);
  instruction.store(target, {written}, result);
  keep_in_register(instruction, reduction, total, 0);
  // These forms hand their result over through the scalar unit, with syncs of their own.
  if (is_running_sum || with_index) instruction.core.order.order(Pipe::v, Pipe::s);
}

}  // namespace tileprobe
