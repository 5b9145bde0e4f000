// Operations that rank the elements of an axis. Of two equal elements the earlier comes first, and -0 equals 0.

#include <bit>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "ir/operations/families.h"
#include "ir/operations/indices.h"

namespace tileprobe::ir {
namespace {
namespace sorting {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// An element's key, which is least for the one that comes first, and its place.
using Entry = std::pair<std::int64_t, std::int32_t>;

/// A NaN is above everything.
std::int64_t key_of(double value) {
  if (std::isnan(value)) return std::numeric_limits<std::int64_t>::max();
  const auto magnitude = std::bit_cast<std::int64_t>(std::abs(value));
  return value < 0 ? -magnitude : magnitude;
}

/// Hands each row along the last axis to `visit`, as doubles.
void for_each_row(const Tensor& tensor, const std::function<void(std::int64_t, std::span<const double>)>& visit) {
  const std::int64_t length = tensor.shape.back();
  const std::int64_t rows = count_of(spliced(tensor.shape, tensor.shape.size() - 1, 1, {}));
  std::vector<double> values(length);
  for (std::int64_t row = 0; row < rows; ++row) {
    if (length > 0) tensor.read(row * length, length, DType::f64, values.data());
    visit(row, values);
  }
}

/// The type of operand 0, whose elements a double must hold, and whose places an int32.
DType rankable(const Signature& signature) {
  const DType dtype = whole_bytes(signature);
  if (!is_float(dtype) && bits(dtype) > 32) refuse("it does not take {}", name(dtype));
  const std::int64_t extent = signature.operands[0].shape[signature.axis()];
  if (extent == kDynamic || extent > std::numeric_limits<std::int32_t>::max()) {
    refuse("the axis needs a static extent that fits int32");
  }
  return dtype;
}

Types infer_arg_reduce(const Signature& signature) {
  rankable(signature);
  const std::string& kind = signature.attributes.text("kind");
  if (kind != "max" && kind != "min") refuse("it finds a max or a min, not a '{}'", kind);
  return {{DType::i32, reduced_shape(signature.operands[0].shape, signature.axis(), signature.attributes)}};
}

/// A NaN wins, as it does in `reduce`. An empty axis gives 0.
void run_arg_reduce(Step& step) {
  const Tensor input = with_axis_last(step.input(0), step.axis());
  auto* places = mutable_data<std::int32_t>(step.output(reduced_shape(step.valid(0), step.axis(), step.attributes())));
  const double sign = step.attributes().text("kind") == "max" ? 1 : -1;
  for_each_row(input, [&](std::int64_t row, std::span<const double> values) {
    std::int32_t winner = 0;
    double best = -kInfinity;
    for (std::int32_t i = 0; i < std::ssize(values) && !std::isnan(best); ++i) {
      if (sign * values[i] <= best) continue;
      best = sign * values[i];
      winner = i;
    }
    places[row] = winner;
  });
}

Types infer_sort(const Signature& signature) {
  const DType dtype = rankable(signature);
  const Attributes& attributes = signature.attributes;
  std::ignore = attributes.flag("descending");
  Shape shape = signature.operands[0].shape;
  if (attributes.has("group") && attributes.integer("group") < 1) refuse("the groups of a sort cannot be empty");
  if (attributes.has("count")) {
    const std::int64_t count = shape[signature.axis()] = attributes.integer("count");
    if (count < 1 || count > std::numeric_limits<std::int32_t>::max()) refuse("a sort cannot keep {} elements", count);
  }
  return {{dtype, shape}, {DType::i32, shape}};
}

/// Puts the first `count` entries in their final order. Each `group` of neighbours is sorted by itself.
void arrange(std::span<Entry> entries, std::int64_t group, std::int64_t count) {
  for (std::int64_t first = 0; first < std::min(count, std::ssize(entries)); first += group) {
    const std::span<Entry> part = entries.subspan(first, std::min(group, std::ssize(entries) - first));
    const auto kept = part.begin() + std::min(count - first, std::ssize(part));
    std::nth_element(part.begin(), kept, part.end());
    std::sort(part.begin(), kept);
  }
}

/// The elements in order and their places, or only the first "count". If the valid axis is shorter than that, the
/// places after it follow, with the value that would come last.
void run_sort(Step& step) {
  const Attributes& attributes = step.attributes();
  const std::size_t axis = step.axis(), last = step.shape(0).size() - 1;
  const Tensor input = with_axes_swapped(step.input(0), axis, last);
  const std::int64_t length = input.shape.back(), count = attributes.has("count") ? step.integer("count") : length;
  const std::int64_t group = attributes.has("group") ? step.integer("group") : length;
  const int sign = attributes.flag("descending") ? -1 : 1;

  const Tensor sorted = allocate(input.dtype, spliced(input.shape, last, 1, {count}));
  const Tensor places = allocate(DType::i32, sorted.shape);
  std::vector<Entry> entries(length);
  std::vector<double> kept(count, sign * kInfinity);
  for_each_row(input, [&](std::int64_t row, std::span<const double> values) {
    for (std::int32_t i = 0; i < length; ++i) entries[i] = {sign * key_of(values[i]), i};
    arrange(entries, group, count);
    std::int32_t* place = mutable_data<std::int32_t>(places) + row * count;
    for (std::int32_t i = 0; i < count; ++i) {
      place[i] = i < length ? entries[i].second : i;
      if (i < length) kept[i] = values[place[i]];
    }
    cast(sorted.dtype, mutable_data(sorted) + bytes_of(sorted.dtype, row * count), DType::f64, kept.data(), count);
  });
  step.set_output(with_axes_swapped(sorted, axis, last), 0);
  step.set_output(with_axes_swapped(places, axis, last), 1);
}

constexpr Operation kRows[] = {
    {"arg_reduce", 1, 1, infer_arg_reduce, run_arg_reduce, Spread::along_axis},
    {"sort", 1, 1, infer_sort, run_sort, Spread::along_axis},
};

}  // namespace sorting
}  // namespace

Operations sort_operations() { return sorting::kRows; }

}  // namespace tileprobe::ir
