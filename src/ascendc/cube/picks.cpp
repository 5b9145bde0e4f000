#include "ascendc/cube/picks.h"

#include <cstring>

#include "numeric/exact.h"

namespace tileprobe {
namespace {

template <typename Code>
void copy_run(const std::byte* from, flow::Run run, std::byte* to, std::int64_t at) {
  if (run.step == 1) {
    std::memcpy(to + at * sizeof(Code), from + run.first * sizeof(Code), run.count * sizeof(Code));
    return;
  }
  for (std::int64_t i = 0; i < run.count; ++i)
    std::memcpy(to + (at + i) * sizeof(Code), from + run.at(i) * sizeof(Code), sizeof(Code));
}

void copy_run_of_nibbles(const std::byte* from, flow::Run run, std::byte* to, std::int64_t at) {
  for (std::int64_t i = 0; i < run.count; ++i) write_code(DType::i4, to, at + i, read_code(DType::i4, from, run.at(i)));
}

auto run_copier(int width) {
  return width == 4    ? copy_run_of_nibbles
         : width == 8  ? copy_run<std::uint8_t>
         : width == 16 ? copy_run<std::uint16_t>
         : width == 32 ? copy_run<std::uint32_t>
                       : copy_run<std::uint64_t>;
}

}  // namespace

Values Picks::from(Instruction& instruction, const Values& source, std::uint64_t pad) const {
  std::int64_t at = 0;
  for (const flow::Run& run : runs_) at += run.count;
  Values picked(source.dtype(), at);
  const auto copy = run_copier(bits(source.dtype()));
  at = 0;
  for (const flow::Run& run : runs_) {
    if (run.first == kPad) {
      copy(reinterpret_cast<const std::byte*>(&pad), {0, 0, run.count}, picked.mutable_data(), at);
    } else {
      copy(source.data(), run, picked.mutable_data(), at);
      for (std::int64_t i = 0; !source.is_clean() && i < run.count; ++i) {
        if (const Taint taint = source.taint(run.at(i)); taint != kClean) picked.set_taint(at + i, taint);
      }
    }
    at += run.count;
  }
  if (instruction.recorder) pick_ids(instruction, source, pad, picked);
  return picked;
}

void Picks::pick_ids(Instruction& instruction, const Values& source, std::uint64_t pad, Values& picked) const {
  const flow::Ids known = instruction.recorder->ids_of(source);
  std::vector<flow::Id> all(known.size());
  known.expand(all.data());
  flow::Id pad_id = flow::kUnknown;
  std::vector<flow::Id> ids;
  ids.reserve(picked.count());
  for (const flow::Run& run : runs_) {
    if (run.first == kPad && pad_id == flow::kUnknown)
      pad_id = instruction.recorder->ids_of(Values::scalar(source.dtype(), pad)).at(0);
    for (std::int64_t i = 0; i < run.count; ++i) ids.push_back(run.first == kPad ? pad_id : all[run.at(i)]);
  }
  picked.set_ids(flow::Ids(ids));
}

Values in_columns(Instruction& instruction, const Values& matrices, std::int64_t count, std::int64_t rows,
                  std::int64_t columns, std::int64_t width, bool pads) {
  Picks picks;
  for (std::int64_t matrix = 0; matrix < count; ++matrix) {
    for (std::int64_t column = 0; column < columns; column += width) {
      const std::int64_t length = std::min(width, columns - column);
      for (std::int64_t row = 0; row < rows; ++row) {
        picks.take((matrix * rows + row) * columns + column, length);
        if (pads) picks.pad(width - length);
      }
    }
  }
  return picks.from(instruction, matrices);
}

Values in_rows(Instruction& instruction, const Values& matrices, std::int64_t count, std::int64_t rows,
               std::int64_t columns, std::int64_t width) {
  Picks picks;
  for (std::int64_t matrix = 0; matrix < count; ++matrix) {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t column = 0; column < columns; column += width)
        picks.take((matrix * round_up(columns, width) + column) * rows + row * width,
                   std::min(width, columns - column));
    }
  }
  return picks.from(instruction, matrices);
}

}  // namespace tileprobe
