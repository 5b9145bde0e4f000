#include "ascendc/library/array.h"

#include <cmath>
#include <numeric>

#include "machine/reduce_flow.h"

namespace tileprobe::library {
namespace {

Values one_of(const Values& values, std::int64_t index) {
  Values scalar = Values::scalar(values.dtype(), 0);
  scalar.assign(0, values, index);
  return scalar;
}

/// The same values, which must outlive these.
Values borrowed(const Values& values) {
  if (values.is_scalar()) return one_of(values, 0);
  Values view = Values::over(values.dtype(), values.count(), values.data());
  if (values.has_ids()) view.ids() = values.ids();
  for (std::int64_t i = 0; !values.is_clean() && i < values.count(); ++i) view.set_taint(i, values.taint(i));
  return view;
}

Tensor tensor_over(const Values& values) { return Tensor::over(values.dtype(), {values.count()}, values.data()); }

/// A NaN or an infinity steers a choice as any number does.
void add_taint_of_choice(const Origins& origins, Values& values, std::int64_t index, Taint choice) {
  if (origins[choice].kind > Origin::Kind::nonfinite)
    values.set_taint(index, origins.worse(values.taint(index), choice));
}

/// Garbage is one word over and over, and would rank alike whichever word it is. Real garbage comes in any order.
void reverse_garbage(const Origins& origins, const Values& values, std::int64_t first, std::span<std::int32_t> order) {
  std::vector<std::int32_t> garbage;
  std::ranges::copy_if(order, std::back_inserter(garbage),
                       [&](std::int32_t place) { return origins[values.taint(first + place)].is_undefined(); });
  for (std::size_t i = 0; i < garbage.size(); ++i) order[garbage[i]] = garbage[garbage.size() - 1 - i];
}

Values pick(const Array& from, std::int64_t count, const std::function<std::int64_t(std::int64_t)>& source_of) {
  Values result(from.dtype(), count);
  std::optional<Array> zero;
  for (std::int64_t first = 0, end = 1; first < count; first = end++) {
    const std::int64_t source = source_of(first);
    const bool repeats = source == Array::kZero || (end < count && source_of(end) == source);
    while (end < count && source_of(end) == (repeats ? source : source + end - first)) ++end;
    if (source == Array::kZero) {
      if (!zero) zero = from.constant(0);
      result.assign(first, zero->values(), 0, end - first);
    } else if (repeats) {
      result.assign(first, one_of(from.values(), source), 0, end - first);
    } else {
      result.assign(first, from.values(), source, end - first);
    }
  }
  return result;
}

}  // namespace

Array Array::constant(double value) const {
  Values scalar = Values::scalar(dtype(), 0);
  store(dtype(), scalar.mutable_data(), 0, value);
  if (Recorder* recorder = instruction_->recorder.get())
    scalar.set_ids(recorder->tape.add_constant(value, dtype(), recorder->place));
  return {*instruction_, std::move(scalar)};
}

Array Array::table(std::int64_t count, const std::function<double(std::int64_t)>& value_at) const {
  Values values(dtype(), count);
  for (std::int64_t i = 0; i < count; ++i) store(dtype(), values.mutable_data(), i, value_at(i));
  if (Recorder* recorder = instruction_->recorder.get())
    values.set_ids(recorder->add_source(values, flow::Role::scalar));
  return {*instruction_, std::move(values)};
}

Array Array::to(DType dtype, Round round) const {
  return dtype == this->dtype() ? *this : Array(*instruction_, convert(*instruction_, *values_, dtype, round));
}

Array Array::whole(Round round) const { return {*instruction_, convert(*instruction_, *values_, dtype(), round)}; }

Array Array::decoded_as(DType dtype) const {
  Values decoded = reinterpreted(*values_, dtype);
  if (Recorder* recorder = instruction_->recorder.get()) decoded.set_ids(recorder->ids_of(decoded));
  return {*instruction_, std::move(decoded)};
}

Array Array::picked(std::int64_t count, const std::function<std::int64_t(std::int64_t)>& source_of) const {
  return {*instruction_, pick(*this, count, source_of)};
}

Array Array::gathered(const Array& places, const std::function<std::int64_t(std::int64_t)>& first_of) const {
  Values result = pick(*this, places.count(),
                       [&](std::int64_t i) { return first_of(i) + static_cast<std::int64_t>(places.at(i)); });
  for (std::int64_t i = 0; !places.values().is_clean() && i < result.count(); ++i)
    add_taint_of_choice(instruction_->origins(), result, i, places.values().taint(i));
  if (instruction_->recorder) instruction_->recorder->gathered(places.values(), result);
  return {*instruction_, std::move(result)};
}

Array Array::slice(std::int64_t first, std::int64_t count) const {
  Values part(dtype(), count);
  part.assign(0, *values_, first, count);
  return {*instruction_, std::move(part)};
}

Array Array::tiled(std::int64_t times) const {
  return values_->is_scalar() || times == 1 ? *this : joined(std::vector(times, *this));
}

Array Array::stretched(std::int64_t times) const {
  if (values_->is_scalar() || times == 1) return *this;
  Values result(dtype(), count() * times);
  for (std::int64_t i = 0; i < count(); ++i) result.assign(i * times, one_of(*values_, i), 0, times);
  return {*instruction_, std::move(result)};
}

Array Array::transposed(std::int64_t rows) const {
  const std::int64_t columns = count() / rows;
  return picked(count(), [&](std::int64_t i) { return i % rows * columns + i / rows; });
}

Array Array::with_columns(std::int64_t columns, std::int64_t width) const {
  if (columns == width) return *this;
  return picked(count() / width * columns,
                [&](std::int64_t i) { return i % columns < width ? i / columns * width + i % columns : kZero; });
}

Array Array::folded(Reduction reduction, std::int64_t length) const {
  Values results(dtype(), count() / length);
  for (std::int64_t row = 0; row < results.count(); ++row)
    fold(*instruction_, reduction, Order::tree, *values_, {row * length, (row + 1) * length}, results, row);
  if (Recorder* recorder = instruction_->recorder.get()) {
    const flow::Recipe recipe{.reduction = reduction, .overflow = overflow_for(*instruction_, dtype())};
    results.set_ids(
        record_fold(*recorder, recipe, Lanes::contiguous(count(), length), length, *values_, results, {}, dtype())
            .values);
  }
  return {*instruction_, std::move(results)};
}

bool ranks_before(double one, double other) { return !std::isnan(other) && !(other >= one); }

Array::Ranking Array::ranked(std::int64_t length, std::int64_t kept) const {
  std::vector<double> numbers(count());
  cast(DType::f64, numbers.data(), dtype(), values_->data(), numbers.size());
  Values best(dtype(), count() / length * kept);
  Values places(DType::i32, best.count());
  std::vector<std::int32_t> order(length);
  const Machine& machine = instruction_->core.machine;
  const bool has_other_garbage = machine.garbage_word() != machine.poison;
  for (std::int64_t first = 0, next = 0; first < count(); first += length) {
    std::iota(order.begin(), order.end(), 0);
    if (has_other_garbage) reverse_garbage(instruction_->origins(), *values_, first, order);
    std::ranges::stable_sort(order, ranks_before, [&](std::int32_t place) { return numbers[first + place]; });
    for (const std::int32_t place : std::span(order).first(kept)) {
      best.assign(next, *values_, first + place);
      store(DType::i32, places.mutable_data(), next, place);
      add_taint_of_choice(instruction_->origins(), places, next, best.taint(next));
      ++next;
    }
  }
  if (Recorder* recorder = instruction_->recorder.get()) {
    flow::Event event{.recipe = {.kind = flow::Kind::rank, .dtype = dtype(), .is_descending = true},
                      .operands = {recorder->ids_of(*values_)},
                      .length = length,
                      .kept = kept};
    best.set_ids(recorder->add(event, tensor_over(best)));
    event.recipe.dtype = DType::i32;
    event.recipe.gives_places = true;
    places.set_ids(recorder->add(std::move(event), tensor_over(places)));
  }
  return {{*instruction_, std::move(best)}, {*instruction_, std::move(places)}};
}

Array map(Op op, const Array& operand) {
  return {operand.instruction(), compute(operand.instruction(), op, {&operand.values(), 1})};
}

Array map(Op op, const Array& left, const Array& right) {
  const Values operands[] = {borrowed(left.values()), borrowed(right.values())};
  return {left.instruction(), compute(left.instruction(), op, operands)};
}

Array joined(std::span<const Array> parts) {
  std::int64_t count = 0;
  for (const Array& part : parts) count += part.count();
  Values result(parts.front().dtype(), count);
  for (std::int64_t next = 0; const Array& part : parts) {
    result.assign(next, part.values(), 0, part.count());
    next += part.count();
  }
  return {parts.front().instruction(), std::move(result)};
}

Array where(const Array& left, Relation relation, const Array& limit, const Array& then, const Array& otherwise) {
  Instruction& instruction = left.instruction();
  const std::int64_t count = left.count();
  std::vector<std::uint8_t> holds(count);
  relate(relation, left.dtype(), holds.data(), left.values().input(), limit.values().input(), holds.size());
  Values result(then.dtype(), count);
  for (std::int64_t first = 0, end = 1; first < count; first = end++) {
    while (end < count && holds[end] == holds[first]) ++end;
    result.assign(first, (holds[first] != 0 ? then : otherwise).values(), first, end - first);
  }
  for (const Array* side : {&left, &limit}) {
    for (std::int64_t i = 0; !side->values().is_clean() && i < count; ++i)
      add_taint_of_choice(instruction.origins(), result, i, side->values().taint(i));
  }
  if (Recorder* recorder = instruction.recorder.get()) {
    flow::Event test{.recipe = {.kind = flow::Kind::relate, .dtype = DType::boolean, .relation = relation},
                     .operands = {recorder->ids_of(left.values(), count), recorder->ids_of(limit.values(), count)}};
    recorder->selected(recorder->add(std::move(test), Tensor::over(DType::boolean, {count}, holds.data())),
                       then.values(), otherwise.values(), result);
  }
  return {instruction, std::move(result)};
}

}  // namespace tileprobe::library
