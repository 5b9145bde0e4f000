#include "flow/meaning.h"

#include <array>
#include <cmath>
#include <numeric>

#include "numeric/matmul.h"
#include "ops/approximation.h"
#include "ops/op_table.h"
#include "ops/reduction_table.h"
#include "tensor/layout.h"

namespace tileprobe::flow {
namespace {

using Numbers = std::vector<double>;
using Operands = std::vector<Numbers>;

Tensor held_as(DType dtype, std::span<const double> values) {
  Tensor held = allocate(dtype, {std::ssize(values)});
  cast(dtype, mutable_data(held), DType::f64, values.data(), values.size(), {.overflow = Overflow::wrap});
  return held;
}

Numbers numbers_of(const Tensor& held) {
  Numbers values(held.count());
  cast(DType::f64, values.data(), held.dtype, held.data, values.size());
  return values;
}

/// Floats are computed in fp64 and rounded afterwards, which differs from the op's own rounding next to never.
Numbers mapped(const Recipe& recipe, Operands& operands) {
  const bool is_real = is_float(recipe.dtype) || !accepts(recipe.op, recipe.dtype);
  const DType dtype = recipe.op != Op::copy && acts_on_bits(recipe.op) ? recipe.dtype
                      : is_real                                        ? DType::f64
                                                                       : DType::i64;
  if (std::ssize(operands) < arity(recipe.op) || !accepts(recipe.op, dtype)) return Numbers(operands[0].size(), NAN);
  std::vector<Tensor> held;
  std::vector<Input> inputs;
  for (int i = 0; i < arity(recipe.op); ++i)
    inputs.push_back({dtype == DType::f64 ? static_cast<const void*>(operands[i].data())
                                          : held.emplace_back(held_as(dtype, operands[i])).data});
  if (dtype == DType::f64) {
    apply(recipe.op, dtype, operands[0].data(), inputs, operands[0].size());
    return std::move(operands[0]);
  }
  const Tensor result = allocate(dtype, {std::ssize(operands[0])});
  apply(recipe.op, dtype, mutable_data(result), inputs, operands[0].size());
  return numbers_of(result);
}

Numbers related(const Recipe& recipe, const Operands& operands) {
  const Tensor result = allocate(DType::u8, {std::ssize(operands[0])});
  relate(recipe.relation, DType::f64, mutable_data<std::uint8_t>(result), {operands[0].data()}, {operands[1].data()},
         operands[0].size());
  return numbers_of(result);
}

Numbers selected(Operands& operands) {
  for (std::size_t i = 0; i < operands[0].size(); ++i) operands[0][i] = operands[operands[0][i] != 0 ? 1 : 2][i];
  return std::move(operands[0]);
}

/// The formula of `leading`, if there is one, and of the first element of each operand's line.
Numbers by_formula(const Formula& formula, const Event& event, const Numbers* leading, const Operands& operands) {
  Numbers results(event.count), arguments;
  for (std::int64_t i = 0; i < event.count; ++i) {
    arguments.assign(leading != nullptr ? 1 : 0, leading != nullptr ? (*leading)[i] : 0);
    for (std::size_t n = 0; n < operands.size(); ++n)
      arguments.push_back(operands[n][event.recipe.kind == Kind::opaque ? i : event.line_of(n, i).begin]);
    results[i] = formula.compute(arguments);
  }
  return results;
}

DType accumulator_type(const Recipe& recipe) {
  const DType dtype = recipe.accumulator.value_or(recipe.dtype);
  return is_float(dtype) && !facts(recipe.reduction).selects ? dtype : DType::f64;
}

Numbers reduced(const Event& event, const Recipe& recipe, const Numbers& lines) {
  if (event.length == 0) return Numbers(event.count, identity(recipe.reduction));
  const DType dtype = accumulator_type(recipe);
  const Tensor source = held_as(dtype, lines), result = allocate(dtype, {event.count});
  const std::int64_t length = recipe.chunk > 0 ? (event.length - 1) / recipe.chunk + 1 : event.length;
  const Tensor partials = allocate(dtype, {length});
  for (std::int64_t i = 0; i < event.count; ++i) {
    const std::byte* line = source.data + bytes_of(dtype, i * event.length);
    for (std::int64_t part = 0; recipe.chunk > 0 && part < length; ++part) {
      const std::int64_t first = part * recipe.chunk;
      reduce(recipe.reduction, Order::tree, dtype, mutable_data(partials) + bytes_of(dtype, part),
             line + bytes_of(dtype, first), std::min(recipe.chunk, event.length - first));
    }
    reduce(recipe.reduction, recipe.order, dtype, mutable_data(result) + bytes_of(dtype, i),
           recipe.chunk > 0 ? partials.data : line, length);
  }
  return numbers_of(result);
}

Numbers scanned(const Event& event, const Recipe& recipe, Numbers lines) {
  const DType dtype = accumulator_type(recipe);
  for (std::int64_t i = 0; i < event.count; ++i) {
    if (i % event.length == 0) continue;
    const Input inputs[] = {{&lines[i - 1]}, {&lines[i]}};
    apply(facts(recipe.reduction).combine, DType::f64, &lines[i], inputs, 1);
    round_to(dtype, {&lines[i], 1});
  }
  return lines;
}

/// A NaN ranks above every number.
Numbers ranked(const Event& event, const Recipe& recipe, const Numbers& lines) {
  Numbers results;
  std::vector<std::int64_t> places(event.length);
  for (const double* line = lines.data(); std::ssize(results) < event.count; line += event.length) {
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_sort(places, [&](std::int64_t one, std::int64_t other) {
      const double low = line[recipe.is_descending ? other : one], high = line[recipe.is_descending ? one : other];
      return !std::isnan(low) && !(low >= high);
    });
    for (const std::int64_t place : std::span(places).first(event.kept))
      results.push_back(recipe.gives_places ? static_cast<double>(place) : line[place]);
  }
  return results;
}

Numbers multiplied(const Event& event, const Recipe& recipe, const Operands& operands) {
  const DType dtype = accumulator_type(recipe) == DType::f64 ? DType::f64 : DType::f32;
  const Tensor left = held_as(dtype, operands[0]), right = held_as(dtype, operands[1]),
               result = allocate(dtype, {event.count});
  std::vector<Product> batch;
  for (std::int64_t first = 0; first < event.count; first += event.rows * event.columns) {
    batch.push_back({.a = {dtype, left.data + bytes_of(dtype, event.line_of(0, first).begin), event.length, 1},
                     .b = {dtype, right.data + bytes_of(dtype, event.line_of(1, first).begin), 1, event.length},
                     .result = mutable_data(result) + bytes_of(dtype, first)});
  }
  multiply({event.rows, event.length, event.columns, dtype}, batch);
  return numbers_of(result);
}

Numbers unrounded(const Event& event, const Recipe& recipe, Operands& operands) {
  switch (recipe.kind) {
    case Kind::source:
    case Kind::opaque:
    case Kind::move:
    case Kind::cast:
      return std::move(operands[0]);
    case Kind::whole:
      round_to_whole(DType::f64, operands[0].data(), operands[0].data(), operands[0].size(), recipe.round);
      return std::move(operands[0]);
    case Kind::constant:
      return Numbers(event.count, recipe.constant);
    case Kind::map:
      return mapped(recipe, operands);
    case Kind::relate:
      return related(recipe, operands);
    case Kind::select:
      return selected(operands);
    case Kind::formula:
      return by_formula(*recipe.formula, event, nullptr, operands);
    case Kind::reduce:
      return reduced(event, recipe, operands[0]);
    case Kind::scan:
      return scanned(event, recipe, std::move(operands[0]));
    case Kind::rank:
      return ranked(event, recipe, operands[0]);
    case Kind::dot:
      return multiplied(event, recipe, operands);
  }
  __builtin_unreachable();
}

}  // namespace

bool acts_on_bits(Op op) { return facts(op).domain == Domain::bits; }

void round_to(DType dtype, std::span<double> values, CastMode mode) {
  if (dtype == DType::f64) return;
  std::array<std::uint64_t, 512> narrow;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (std::size_t first = 0; first < values.size(); first += narrow.size()) {
    const std::size_t count = std::min(narrow.size(), values.size() - first);
    cast(dtype, narrow.data(), DType::f64, &values[first], count, mode);
    cast(DType::f64, &values[first], dtype, narrow.data(), count);
  }
}

Numbers results_of(const Event& event, const Recipe& recipe, Operands operands) {
  if (recipe.swaps_operands && operands.size() >= 2) std::swap(operands.back(), operands[operands.size() - 2]);
  const Operands given = recipe.then ? operands : Operands{};
  Numbers results = unrounded(event, recipe, operands);
  if (recipe.is_approximate) {
    round_to(recipe.dtype, results);
    approximate(DType::f64, results.data(), results.size());
  }
  if (recipe.then) results = by_formula(*recipe.then, event, &results, given);
  if (recipe.kind == Kind::move && event.role != Role::result) return results;
  // Integer arithmetic wraps unless it is told to saturate, while a conversion's standard is to saturate.
  const bool wraps = recipe.kind != Kind::cast && recipe.overflow == Overflow::standard;
  round_to(recipe.dtype, results,
           {recipe.kind == Kind::cast ? recipe.round : Round::nearest_even, wraps ? Overflow::wrap : recipe.overflow});
  return results;
}

}  // namespace tileprobe::flow
