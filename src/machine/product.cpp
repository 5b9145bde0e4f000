#include "machine/product.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "machine/compute.h"
#include "numeric/exact.h"
#include "numeric/matmul.h"

namespace tileprobe {
namespace products {
namespace {

/// HF32 keeps 11 of the 23 bits of a float's fraction.
float to_hf32(float value, Round round) {
  constexpr std::uint32_t kUnit = 1U << 12;
  if (!std::isfinite(value)) return value;
  const auto code = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t tie_goes_up = round == Round::nearest_away || (code & kUnit) != 0 ? 1 : 0;
  return std::bit_cast<float>((code + kUnit / 2 - 1 + tie_goes_up) & ~(kUnit - 1));
}

/// The elements as they are multiplied: int4 unpacked, and floats cut to HF32.
Values multiplicands(const Values& values, std::optional<Round> hf32) {
  if (values.dtype() == DType::i4) {
    Values bytes(DType::i8, values.count());
    cast(DType::i8, bytes.mutable_data(), DType::i4, values.data(), values.count());
    return bytes;
  }
  if (!hf32 || values.dtype() != DType::f32) return Values::over(values.dtype(), values.count(), values.data());
  Values rounded(DType::f32, values.count());
  for (std::int64_t i = 0; i < values.count(); ++i)
    store(DType::f32, rounded.mutable_data(), i, to_hf32(static_cast<float>(values.at(i)), *hf32));
  return rounded;
}

/// For the experiment in which reductions leave out garbage.
Values without_garbage(const Origins& origins, const Values& values) {
  Values sound(values.dtype(), values.count());
  sound.assign(0, values, 0, values.count());
  for (std::int64_t i = 0; i < sound.count(); ++i) {
    if (!is_separable(origins[sound.taint(i)])) continue;
    write_code(sound.dtype(), sound.mutable_data(), i, 0);
    sound.set_taint(i, kClean);
  }
  return sound;
}

/// What a line passes on to each sum that it enters.
struct Legacy {
  Taint taint = kClean;
  double extreme = 0;  ///< A NaN if it has one.
};

std::vector<Legacy> legacies(Instruction& instruction, const FactorLines& lines, std::int64_t depth,
                             bool with_extremes) {
  Origins& origins = instruction.origins();
  std::vector<Legacy> all(lines.count);
  if (lines.values.is_clean() && !with_extremes) return all;
  for (std::int64_t line = 0; line < lines.count; ++line) {
    Legacy& legacy = all[line];
    for (std::int64_t k = 0; k < depth; ++k) {
      const std::int64_t index = line * lines.line_step + k * lines.depth_step;
      legacy.taint = origins.worse(legacy.taint, lines.values.taint(index));
      if (!with_extremes || std::isnan(legacy.extreme)) continue;
      if (const double value = lines.values.at(index); !(std::abs(value) <= std::abs(legacy.extreme)))
        legacy.extreme = value;
    }
    if (is_separable(origins[legacy.taint]) && lines.values.taint(line * lines.line_step) == kClean) {
      Origin mixed = origins[legacy.taint];
      mixed.mixer = instruction.site;
      legacy.taint = origins.add(mixed);
    }
  }
  return all;
}

void pass_on_taint(Instruction& instruction, const FactorLines& left, const FactorLines& right, std::int64_t depth,
                   Values& sums) {
  const bool is_finite = !is_float(sums.dtype()) || all_finite(sums.dtype(), sums.data(), sums.count());
  if (is_finite && left.values.is_clean() && right.values.is_clean()) return;
  const Origins& origins = instruction.origins();
  const std::vector<Legacy> rows = legacies(instruction, left, depth, !is_finite);
  const std::vector<Legacy> columns = legacies(instruction, right, depth, !is_finite);
  for (std::int64_t i = 0; i < sums.count(); ++i) {
    const Legacy &row = rows[i / right.count], &column = columns[i % right.count];
    Taint taint = origins.worse(row.taint, column.taint);
    if (origins[taint].kind <= Origin::Kind::nonfinite) {
      if (is_finite || std::isfinite(sums.at(i))) continue;
      if (taint == kClean)
        taint = birth(instruction, std::array{row.extreme, column.extreme}, sums.at(i), sums.dtype());
    }
    sums.set_taint(i, taint);
  }
}

flow::Ids ids_by_line(Recorder& recorder, const FactorLines& lines, std::int64_t depth) {
  const flow::Ids stored = recorder.ids_of(lines.values);
  std::vector<flow::Id> all(stored.size()), line(depth);
  stored.expand(all.data());
  flow::Ids ids;
  for (std::int64_t i = 0; i < lines.count; ++i) {
    for (std::int64_t k = 0; k < depth; ++k) line[k] = all[i * lines.line_step + k * lines.depth_step];
    ids.append(flow::Ids(line));
  }
  return ids;
}

/// One field of each word, as a float that depends on the word.
template <typename Decode>
Values field_of(Instruction& instruction, const Values& words, Decode&& decode) {
  Values fields = words.is_scalar() ? Values::scalar(DType::f32, 0) : Values(DType::f32, words.count());
  for (std::int64_t i = 0; i < words.count(); ++i) {
    std::uint64_t word = 0;
    std::memcpy(&word, words.data(i), sizeof word);
    store(DType::f32, fields.mutable_data(), i, decode(word));
    fields.set_taint(i, words.taint(i));
  }
  if (Recorder* recorder = instruction.recorder.get(); recorder != nullptr && !words.is_scalar()) {
    fields.set_ids(recorder->add({.recipe = {flow::Kind::opaque}, .operands = {recorder->ids_of(words)}},
                                 Tensor::over(DType::f32, {fields.count()}, fields.data())));
  }
  return fields;
}

/// A float that keeps 10 bits of its fraction.
float scale_in(std::uint64_t word) { return std::bit_cast<float>(static_cast<std::uint32_t>(word) & 0xFFFFE000); }
/// Bits 37 to 45, with a sign.
float offset_in(std::uint64_t word) { return static_cast<float>(static_cast<std::int64_t>(word << 18) >> 55); }

}  // namespace
}  // namespace products

Values product(Instruction& instruction, const FactorLines& left, const FactorLines& right, std::int64_t depth,
               std::optional<Round> hf32) {
  const bool leaves_out = instruction.core.machine.options.intervention.sound_reductions;
  const auto factor = [&](const Values& values) {
    return leaves_out ? products::without_garbage(instruction.origins(), values)
                      : Values::over(values.dtype(), values.count(), values.data());
  };
  const Values stored_a = factor(left.values), stored_b = factor(right.values);
  const Values a = products::multiplicands(stored_a, hf32), b = products::multiplicands(stored_b, hf32);
  Values sums(is_float(a.dtype()) ? DType::f32 : DType::i32, left.count * right.count);
  const Product whole{.a = {a.dtype(), a.data(), left.line_step, left.depth_step},
                      .b = {b.dtype(), b.data(), right.depth_step, right.line_step},
                      .result = sums.mutable_data()};
  multiply({left.count, depth, right.count, sums.dtype()}, {&whole, 1});
  products::pass_on_taint(instruction, left, right, depth, sums);
  if (Recorder* recorder = instruction.recorder.get()) {
    flow::Event dot{
        .recipe = {.kind = flow::Kind::dot, .dtype = sums.dtype(), .accumulator = sums.dtype()},
        .operands = {products::ids_by_line(*recorder, left, depth), products::ids_by_line(*recorder, right, depth)},
        .length = depth,
        .rows = left.count,
        .columns = right.count};
    sums.set_ids(recorder->add(std::move(dot), Tensor::over(sums.dtype(), {sums.count()}, sums.data())));
  }
  return sums;
}

Values repeated_rows(const Values& row, std::int64_t rows) {
  Values all = row.is_scalar() ? Values::scalar(row.dtype(), 0) : Values(row.dtype(), rows * row.count());
  for (std::int64_t first = 0; first < all.count(); first += row.count()) all.assign(first, row, 0, row.count());
  return all;
}

Values quantised(Instruction& instruction, const Values& sums, const Values& factors, DType to) {
  const auto with_field = [&](Op op, Values values, float (*decode)(std::uint64_t)) {
    const Values operands[] = {std::move(values), repeated_rows(products::field_of(instruction, factors, decode),
                                                                sums.count() / factors.count())};
    return compute(instruction, op, operands);
  };
  Values scaled = with_field(
      Op::mul, sums.dtype() == DType::f32 ? reinterpreted(sums, DType::f32) : convert(instruction, sums, DType::f32),
      products::scale_in);
  if (bits(to) > 8) return convert(instruction, scaled, to);
  return convert(instruction, with_field(Op::add, convert(instruction, scaled, DType::f32), products::offset_in), to);
}

}  // namespace tileprobe
