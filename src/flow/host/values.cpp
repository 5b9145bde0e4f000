#include "flow/host/values.h"

#include <cstring>
#include <numeric>

#include "flow/meaning.h"
#include "tensor/layout.h"

namespace tileprobe::flow::host {
namespace {

constexpr std::int64_t kComputedAtOnce = 1 << 13;

const std::byte* address_in(const Event& event, Id id) {
  return static_cast<const std::byte*>(event.values.get()) + bytes_of(event.recipe.dtype, id - event.first);
}

bool lies_in_a_piece(const Event& event, Run run) {
  return event.values && bits(event.recipe.dtype) >= 8 && (run.step == 1 || run.count == 1);
}

template <typename T>
std::vector<T> read_as(const Tape& tape, const Ids& ids, Range positions) {
  constexpr DType kType = std::is_same_v<T, float> ? DType::f32 : DType::f64;
  std::vector<T> values(positions.size());
  std::vector<double> wide;
  ids.visit(positions, [&](Run run, std::int64_t position) {
    T* const out = values.data() + (position - positions.begin);
    if (run.step == 0) return void(std::fill_n(out, run.count, static_cast<T>(tape.value(run.first))));
    tape.split(run, [&](std::size_t index, Run part, std::int64_t done) {
      const Event& event = tape.events()[index];
      if (lies_in_a_piece(event, part))
        return cast(kType, out + done, event.recipe.dtype, address_in(event, part.first), part.count);
      wide.resize(part.count);
      tape.read(part, wide.data());
      cast(kType, out + done, DType::f64, wide.data(), part.count);
    });
  });
  return values;
}

Range positions_for(const Event& event, std::size_t operand, Range results) {
  return {event.line_of(operand, results.begin).begin, event.line_of(operand, results.end - 1).end};
}

/// Most steps of a fused op are of these two kinds.
bool compute_in_fp32(const Tape& tape, const Event& event, Range results, float* out) {
  const Recipe& recipe = event.recipe;
  const bool maps = recipe.kind == Kind::map && accepts(recipe.op, DType::f32);
  const bool reduces = recipe.kind == Kind::reduce && recipe.order == Order::tree && event.length > 0;
  if (recipe.dtype != DType::f32 || recipe.accumulator || !(maps || reduces)) return false;
  std::vector<std::vector<float>> operands;
  std::vector<Input> inputs;
  for (std::size_t i = 0; i < event.operands.size(); ++i) {
    operands.push_back(read_as<float>(tape, event.operands[i], positions_for(event, i, results)));
    inputs.push_back({operands.back().data()});
  }
  if (maps) apply(recipe.op, DType::f32, out, inputs, results.size());
  for (std::int64_t i = 0; reduces && i < results.size(); ++i)
    reduce_to_value(recipe.reduction, DType::f32, out + i, &operands[0][i * event.length], event.length);
  return true;
}

void compute_in_fp64(const Tape& tape, const Event& event, Range results, std::byte* out) {
  const Event part{event.recipe, {}, {}, results.size(), {}, event.length, event.kept, event.rows, event.columns};
  std::vector<std::vector<double>> operands;
  for (std::size_t i = 0; i < event.operands.size(); ++i)
    operands.push_back(read_as<double>(tape, event.operands[i], positions_for(event, i, results)));
  const std::vector<double> values = results_of(part, part.recipe, std::move(operands));
  cast(event.recipe.dtype, out, DType::f64, values.data(), values.size());
}

}  // namespace

Tensor computed(const Tape& tape, const Event& event) {
  Tensor values = allocate(event.recipe.dtype, {event.count});
  const std::int64_t unit = event.recipe.kind == Kind::dot ? event.rows * event.columns : event.kept;
  const std::int64_t batch = unit * std::max<std::int64_t>(1, kComputedAtOnce / std::max(unit, event.length));
  for (std::int64_t first = 0; first < event.count && !tape.is_full(); first += batch) {
    const Range results{first, std::min(first + batch, event.count)};
    std::byte* const out = mutable_data(values) + bytes_of(values.dtype, first);
    if (!compute_in_fp32(tape, event, results, reinterpret_cast<float*>(out)))
      compute_in_fp64(tape, event, results, out);
  }
  return values;
}

std::shared_ptr<const void> stored_copy(const Tape& tape, const Ids& ids, const Tensor& array) {
  if (ids.runs().size() != 1 || ids.at(0) == kUnknown || !array.contiguous()) return {};
  const Run run = ids.runs().front();
  const Event& event = tape.event_of(run.first);
  if (!lies_in_a_piece(event, run) || event.recipe.dtype != array.dtype || run.first + run.count > event.ids().end)
    return {};
  const std::byte* const stored = address_in(event, run.first);
  if (std::memcmp(stored, array.data, bytes_of(array.dtype, run.count)) != 0) return {};
  return {event.values, stored};
}

bool holds(const Tape& tape, const Ids& ids, const Tensor& array, const Recipe* cast) {
  if (std::ranges::any_of(ids.runs(), [](Run run) { return run.first == kUnknown; })) return false;
  std::vector<double> present;
  // It begins with a few, since most arrays that differ do so at once.
  for (Range part{0, 16}; part.begin < ids.size(); part = {part.end, part.end + kComputedAtOnce}) {
    part.end = std::min(part.end, ids.size());
    std::vector<double> recorded = read_as<double>(tape, ids, part);
    if (cast != nullptr) round_to(cast->dtype, recorded, {cast->round});
    present.resize(part.size());
    array.read(part.begin, part.size(), DType::f64, present.data());
    if (!std::ranges::equal(recorded, present, is_same_number)) return false;
  }
  return true;
}

Shape all_axes(std::size_t rank) {
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Shape in_memory_order(const Tensor& array) {
  Shape axes = all_axes(array.shape.size());
  if (!array.contiguous())
    std::ranges::stable_sort(axes, std::greater(), [&](std::int64_t axis) { return std::abs(array.strides[axis]); });
  return axes;
}

Shape inverse_of(const Shape& axes) {
  Shape inverse(axes.size());
  for (std::int64_t i = 0; i < std::ssize(axes); ++i) inverse[axes[i]] = i;
  return inverse;
}

}  // namespace tileprobe::flow::host
