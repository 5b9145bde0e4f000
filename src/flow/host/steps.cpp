#include "flow/host/steps.h"

#include <map>
#include <numeric>

#include "base/error.h"
#include "flow/host/values.h"
#include "tensor/layout.h"

namespace tileprobe::flow::host {
namespace {

/// `broadcast` refuses the operands that do not fit it.
Shape common_shape(Shape one, Shape other) {
  if (one.size() < other.size()) std::swap(one, other);
  std::transform(other.rbegin(), other.rend(), one.rbegin(), one.rbegin(),
                 [](std::int64_t own, std::int64_t wider) { return wider == 1 ? own : wider; });
  return one;
}

/// All axes, with these at the end.
Shape with_last(const Term& term, Shape last) {
  const std::int64_t rank = std::ssize(term.shape());
  for (std::int64_t& axis : last) axis += axis < 0 ? rank : 0;
  std::ranges::sort(last);
  Shape axes = all_axes(rank);
  std::erase_if(axes, [&](std::int64_t axis) { return std::ranges::binary_search(last, axis); });
  axes.insert(axes.end(), last.begin(), last.end());
  return axes;
}

std::vector<Id> listed(const Term& term) {
  std::vector<Id> ids(term.count());
  term.ids().expand(ids.data());
  return ids;
}

}  // namespace

Term constant(Step step, double exact) {
  return {recording()->tape.add_constant(exact, step.dtype, {step.site}), step.dtype, {}};
}

Term elementwise(Site site, const Recipe& recipe, std::span<const Term> operands) {
  Shape shape;
  for (const Term& operand : operands) shape = common_shape(std::move(shape), operand.shape());
  Event event{recipe, {site}};
  for (const Term& operand : operands) event.operands.push_back(operand.broadcast(shape).ids());
  return {std::move(event), std::move(shape)};
}

Term converted(Step step, const Term& term) {
  if (term.dtype() == step.dtype) return term;
  Recipe recipe{Kind::cast, step.dtype};
  if (!is_float(step.dtype) && step.dtype != DType::boolean) {
    recipe.round = Round::toward_zero;
    recipe.overflow = Overflow::wrap;
  }
  return elementwise(step.site, recipe, {&term, 1});
}

Term reduced(Site site, const Recipe& recipe, const Term& term, const Shape& axes) {
  const Shape order = with_last(term, axes);
  Event event{.recipe = recipe, .place = {site}, .operands = {term.permuted(order).ids()}};
  Shape shape = term.shape();
  for (const std::int64_t axis : std::span(order).last(axes.size())) event.length *= std::exchange(shape[axis], 1);
  return {std::move(event), std::move(shape)};
}

Term along(Site site, const Recipe& recipe, const Term& term, std::int64_t axis, std::optional<std::int64_t> kept) {
  const Shape order = with_last(term, {axis});
  const Term lines = term.permuted(order);
  Shape shape = lines.shape();
  const std::int64_t length = shape.back(), given = shape.back() = kept.value_or(length);
  if (given < 1 || given > length) refuse("a line of {} elements cannot give {}", length, given);
  Event event{.recipe = recipe, .place = {site}, .operands = {lines.ids()}, .length = length, .kept = given};
  return Term(std::move(event), std::move(shape)).permuted(inverse_of(order));
}

Term joined(std::span<const Term> parts, std::int64_t axis) {
  Shape shape = parts.empty() ? Shape{} : parts.front().shape();
  if (axis < 0) axis += std::ssize(shape);
  if (axis < 0 || axis >= std::ssize(shape)) refuse("{} has no axis {}", to_string(shape), axis);
  const std::int64_t rows = count_of({shape.begin(), shape.begin() + axis});
  shape[axis] = 0;
  std::vector<Ids> lists;
  for (const Term& part : parts) {
    shape[axis] += part.shape().at(axis);
    lists.push_back(part.ids());
  }
  Ids ids;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const Ids& list : lists) ids.append(list, {list.size() / rows * row, list.size() / rows * (row + 1)});
  }
  return {std::move(ids), parts.front().dtype(), std::move(shape)};
}

Term product(Step step, const Term& left, const Term& right) {
  const Shape &a = left.shape(), &b = right.shape();
  if (a.size() < 2 || b.size() < 2 || a.back() != b[b.size() - 2] || a.back() == 0)
    refuse("{} and {} have no product", to_string(a), to_string(b));
  const Shape batch = common_shape({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
  const auto batch_of = [&](std::int64_t rows, std::int64_t columns) {
    Shape shape = batch;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  };
  Event event{.recipe = {Kind::dot, step.dtype}, .place = {step.site}, .length = a.back(), .columns = b.back()};
  if (is_float(step.dtype) && bits(step.dtype) < 32) event.recipe.accumulator = DType::f32;
  const std::int64_t rows = a[a.size() - 2];
  const bool is_one_matrix = right.count() == event.length * event.columns;  // Then the batch is only more rows.
  const Term columns = right.permuted(with_last(right, {-2}));
  event.rows = is_one_matrix ? count_of(batch) * rows : rows;
  event.operands = {left.broadcast(batch_of(rows, event.length)).ids(),
                    (is_one_matrix ? columns : columns.broadcast(batch_of(event.columns, event.length))).ids()};
  return {std::move(event), batch_of(rows, b.back())};
}

Term scattered(Step step, const Term& target, std::span<const std::int64_t> positions, const Term& values,
               std::optional<Reduction> reduction, bool joins) {
  std::vector<Id> ids = listed(target);
  const std::vector<Id> given = listed(values);
  const auto is_inside = [&](std::int64_t position) { return position >= 0 && position < std::ssize(ids); };
  if (given.size() != positions.size() || !std::ranges::all_of(positions, is_inside))
    refuse("these positions do not fit {}", to_string(target.shape()));
  if (!reduction) {
    for (std::size_t i = 0; i < given.size(); ++i) ids[positions[i]] = given[i];
    return {Ids(ids), target.dtype(), target.shape()};
  }

  std::vector<std::int64_t> starts(ids.size() + 1);  // Of each position's share of `sorted`.
  for (const std::int64_t position : positions) ++starts[position];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Id> sorted(given.size());
  for (std::size_t i = given.size(); i-- > 0;) sorted[--starts[positions[i]]] = given[i];

  // An event's lines are of one length, so there is one for each number of values that meet.
  std::map<std::int64_t, std::vector<std::size_t>> by_length;
  for (std::size_t position = 0; position < ids.size(); ++position) {
    if (const std::int64_t met = starts[position + 1] - starts[position]; met > 0)
      by_length[met + (joins ? 1 : 0)].push_back(position);
  }
  const Recipe recipe{
      .kind = Kind::reduce, .dtype = step.dtype, .reduction = *reduction, .order = Order::left_to_right};
  for (const auto& [length, places] : by_length) {
    Ids lines;
    for (const std::size_t position : places) {
      if (joins) lines.append(ids[position]);
      for (std::int64_t i = starts[position]; i < starts[position + 1]; ++i) lines.append(sorted[i]);
    }
    const Term operand(std::move(lines), step.dtype, {std::ssize(places), length});
    const Ids folded = reduced(step.site, recipe, operand, {1}).ids();
    for (std::int64_t i = 0; i < std::ssize(places); ++i) ids[places[i]] = folded.at(i);
  }
  return {Ids(ids), step.dtype, target.shape()};
}

}  // namespace tileprobe::flow::host
