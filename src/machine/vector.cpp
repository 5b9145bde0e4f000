#include "machine/vector.h"

#include <fmt/core.h>

#include <cstring>

#include "machine/compute.h"

namespace tileprobe {
namespace {

constexpr std::size_t kMaxSources = 3;

/// A source, and the bytes that it occupies.
struct Reading {
  const Source* source = nullptr;
  Ranges footprint;
};

Values read(Instruction& instruction, const Reading& reading) {
  const Local& place = reading.source->operand.place;
  const auto& scalar = reading.source->scalar;
  return scalar ? scalar_operand(instruction, place.dtype, *scalar) : instruction.load(place, reading.footprint);
}

bool has_repeats_in_common(const Lanes& lanes, const Ranges& footprint) {
  return lanes.repeats() > 1 && footprint.size() > 1 && total_size(as_set(footprint)) < total_size(footprint);
}

/// Whether the order of the repeats can show in the result.
bool is_entangled(const Lanes& lanes, const Ranges& written, const Reading& reading) {
  if (reading.source->scalar || !extent(written).overlaps(extent(reading.footprint))) return false;
  if (reading.footprint == written) return has_repeats_in_common(lanes, written);
  return !intersect(as_set(written), as_set(reading.footprint)).empty();
}

void report_overlap(Instruction& instruction, const Check& check, const Strided& target, const Source& source) {
  const auto describe = [&] {
    const std::int64_t distance = target.place.address - source.operand.place.address;
    return Wording{.message = check.is_note
                                  ? fmt::format("the destination of {} overlaps a source in a way that is not defined",
                                                instruction.call())
                                  : fmt::format("{} overwrites its own source before reading it", instruction.call()),
                   .label = distance == 0 ? "writes over a source that has another layout"
                                          : fmt::format("writes {} bytes {} a source", std::abs(distance),
                                                        distance > 0 ? "ahead of" : "behind"),
                   .fix = "give the result a tensor of its own; a destination may only coincide exactly with a source"};
  };
  const Subject subject = instruction.buffer(target.place).subject();
  if (check.is_note) {
    instruction.remark(check, subject, describe);
  } else {
    instruction.fault(check, subject, describe);
  }
}

void check_overlap(Instruction& instruction, const Strided& target, const Ranges& written, const Ranges& written_before,
                   const Reading& reading) {
  const Source& source = *reading.source;
  if (source.scalar || source.feedback == Source::Feedback::always || instruction.is_spoiled()) return;
  const Ranges read = as_set(reading.footprint);
  if (!intersect(read, written_before).empty()) {
    const bool accumulates = reading.footprint == written && source.operand.repeat_stride == 0;
    const bool allowed = source.feedback == Source::Feedback::with_zero_stride &&
                         (source.operand.repeat_stride == 0 || target.repeat_stride == 0);
    // Accumulating into the other source is plainly meant, although the documentation does not promise it.
    if (!allowed) report_overlap(instruction, accumulates ? check::kUndefinedOverlap : check::kOverlap, target, source);
  } else if (reading.footprint != written && !intersect(read, as_set(written)).empty()) {
    // Conversions in place and moves toward the start are common, and never outrun what they read.
    if (bits(target.place.dtype) != bits(source.operand.place.dtype)) return;
    report_overlap(instruction,
                   target.place.address > source.operand.place.address ? check::kOverlap : check::kUndefinedOverlap,
                   target, source);
  }
}

void run(Instruction& instruction, const Lanes& lanes, const Strided& target, const Ranges& written,
         std::span<const Reading> readings, const LaneFunction& function) {
  std::array<Values, kMaxSources> operands;
  PrecedingWrite how{.is_fill = true};
  for (std::size_t i = 0; i < readings.size(); ++i) {
    operands[i] = read(instruction, readings[i]);
    if (readings[i].source->scalar) continue;
    how.is_fill = false;
    how.source_had_more |=
        instruction.has_fresh_data_at(readings[i].source->operand.place, readings[i].footprint.back().end);
  }
  Values result = function(std::span(operands).first(readings.size()), lanes);
  if (result.is_scalar()) {
    Values repeated(result.dtype(), lanes.count());
    repeated.assign(0, result, 0, lanes.count());
    result = std::move(repeated);
  }
  instruction.store(target.place, written, result, how);
}

}  // namespace

void map_lanes(Instruction& instruction, const Lanes& lanes, const Strided& target, std::span<const Source> sources,
               const LaneFunction& function) {
  if (lanes.numbers().empty()) return;
  std::array<Reading, kMaxSources> storage;
  const std::span readings = std::span(storage).first(sources.size());
  const auto locate = [&](const Lanes& part) {
    for (std::size_t i = 0; i < sources.size(); ++i) {
      readings[i] = {&sources[i], sources[i].scalar ? Ranges{} : part.footprint(sources[i].operand)};
    }
    return part.footprint(target);
  };
  const Ranges written = locate(lanes);
  for (const Reading& reading : readings) {
    if (!reading.source->scalar &&
        !instruction.admit(reading.source->operand.place, extent(reading.footprint), Access::read)) {
      return instruction.skip(target.place);
    }
  }
  if (!instruction.admit(target.place, extent(written), Access::write)) return instruction.skip(target.place);
  if (std::ranges::none_of(readings, [&](const Reading& reading) { return is_entangled(lanes, written, reading); })) {
    return run(instruction, lanes, target, written, readings, function);
  }
  Ranges written_before;
  for (std::int64_t repeat = 0; repeat < lanes.repeats(); ++repeat) {
    const Lanes part = lanes.only_repeat(repeat);
    const Ranges part_written = locate(part);
    for (const Reading& reading : readings) check_overlap(instruction, target, part_written, written_before, reading);
    run(instruction, part, target, part_written, readings, function);
    written_before = unite(written_before, part_written);
  }
}

std::optional<Values> load_source(Instruction& instruction, const Lanes& lanes, const Source& source) {
  const Reading reading{&source, source.scalar ? Ranges{} : lanes.footprint(source.operand)};
  if (!source.scalar && !instruction.admit(source.operand.place, extent(reading.footprint), Access::read))
    return std::nullopt;
  return read(instruction, reading);
}

std::optional<Values> compare_lanes(Instruction& instruction, Relation relation, const Lanes& lanes, const Source& left,
                                    const Source& right) {
  const auto first = load_source(instruction, lanes, left);
  const auto second = load_source(instruction, lanes, right);
  if (!first || !second) return std::nullopt;
  std::vector<std::uint8_t> holds(lanes.count());
  relate(relation, first->dtype(), holds.data(), first->input(), second->input(), holds.size());

  const Origins& origins = instruction.origins();
  Values bits(DType::u8, divide_up(lanes.count(), 8));
  std::memset(bits.mutable_data(), 0, bits.count());
  for (std::int64_t lane = 0; lane < std::ssize(holds); ++lane) {
    *bits.mutable_data(lane / 8) |= static_cast<std::byte>(holds[lane] << (lane % 8));
    const Taint taint = origins.worse(first->taint(lane), second->taint(lane));
    if (origins[taint].kind > Origin::Kind::nonfinite)
      bits.set_taint(lane / 8, origins.worse(bits.taint(lane / 8), taint));
  }
  if (instruction.recorder) instruction.recorder->compared(relation, *first, *second, lanes.count(), bits);
  return bits;
}

void select_lanes(Instruction& instruction, const Lanes& lanes, const Strided& target, const Values& bits,
                  bool same_bits, const Source& left, const Source& right) {
  const Source sources[] = {left, right};
  Recorder* recorder = instruction.recorder.get();
  const flow::Ids bit_ids = recorder != nullptr ? recorder->ids_of_bits(bits) : flow::Ids();
  map_lanes(instruction, lanes, target, sources, [&](std::span<Values> operands, const Lanes& part) {
    Values result(target.place.dtype, part.count());
    flow::Ids conditions;
    std::int64_t index = 0;
    for (const Range run : part.numbers()) {
      for (std::int64_t number = run.begin; number < run.end; ++number, ++index) {
        const std::int64_t bit = same_bits ? number % part.per_repeat() : number;
        result.assign(index, operands[bit_at(bits, bit) ? 0 : 1], index);
        if (recorder != nullptr) conditions.append(bit_ids.at(bit));
        if (!bits.is_clean())
          result.set_taint(index, instruction.origins().worse(result.taint(index), bits.taint(bit / 8)));
      }
    }
    if (recorder != nullptr) recorder->selected(std::move(conditions), operands[0], operands[1], result);
    return result;
  });
}

}  // namespace tileprobe
