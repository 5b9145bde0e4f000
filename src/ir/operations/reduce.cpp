// Reductions and scans along one axis.

#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/parallel.h"
#include "ir/operations/families.h"
#include "ir/operations/indices.h"
#include "ir/operations/recipes.h"
#include "ir/operations/tile_tree.h"
#include "ir/run/step.h"
#include "ops/reduction_table.h"

namespace tileprobe::ir {

Reduction reduction_of(const Attributes& attributes) {
  const std::string& kind = attributes.text("kind");
  const auto* row = std::ranges::find(kReductions, kind, &ReductionFacts::name);
  if (row == std::end(kReductions)) refuse("there is no reduction of the kind '{}'", kind);
  return static_cast<Reduction>(row - kReductions);
}

namespace {
namespace reducing {

/// The elements that are worth a task for another thread.
constexpr std::int64_t kTaskSize = 1 << 16;
/// Results that are computed side by side. Fewer than the least are not worth a call for each step of the tree.
constexpr std::int64_t kLeastLanes = 16, kMostLanes = 1024;

void combine(Op op, DType dtype, std::byte* result, const std::byte* left, const std::byte* right, std::int64_t count) {
  const Input inputs[] = {{left}, {right}};
  apply(op, dtype, result, inputs, count);
}

/// What every result of one execution shares.
struct Tree {
  Reduction kind;
  DType dtype;
  std::int64_t length;  ///< Of the valid axis.
  std::int64_t tile;    ///< What the plan leaves of it.
  std::vector<Pairing> plan;
  bool is_in_order = false;  ///< The plan takes one element after another.
  std::int64_t size = bits(dtype) / 8;
  Op op = facts(kind).combine;
};

std::vector<Pairing> plan_in_order(std::int64_t length) {
  std::vector<Pairing> plan;
  for (std::int64_t from = 1; from < length; ++from) plan.push_back({from, 1});
  return plan;
}

Tree tree_of(const Step& step, DType dtype, bool is_along_rows) {
  const Reduction kind = reduction_of(step.attributes());
  const std::size_t axis = step.axis();
  const std::int64_t extent = step.shape(0)[axis], length = step.valid(0)[axis];
  if (step.attributes().flag("in_order") && is_float(dtype) && !facts(kind).selects)
    return {kind, dtype, length, 1, plan_in_order(length), true};
  std::int64_t tile = length;
  // Where the order cannot matter, the tile is the one that runs fastest.
  if (!is_float(dtype)) {
    if (is_along_rows) tile = 1;
  } else if (!facts(kind).selects && step.attributes().has("vec_tile")) {
    const Shape tiles = step.integers("vec_tile");
    if (axis < tiles.size()) tile = tiles[axis];
  }
  return {kind, dtype, length, std::min(tile, length), plan_tile_tree(std::max(extent, length), length, tile)};
}

/// Folds one contiguous row. `scratch` holds as much.
void fold_row(const Tree& tree, std::byte* result, const std::byte* row, std::byte* scratch) {
  if (tree.plan.empty()) return reduce_to_value(tree.kind, tree.dtype, result, row, tree.tile);
  const auto [width, paired] = tree.plan.front();
  combine(tree.op, tree.dtype, scratch, row, row + width * tree.size, paired);
  std::copy(row + paired * tree.size, row + width * tree.size, scratch + paired * tree.size);
  for (const auto [from, count] : std::span(tree.plan).subspan(1)) {
    combine(tree.op, tree.dtype, scratch, scratch, (from < width ? scratch : row) + from * tree.size, count);
  }
  reduce_to_value(tree.kind, tree.dtype, result, scratch, tree.tile);
}

/// Folds neighbouring columns together. It goes through the tree depth first, so one row for each level is enough.
class ColumnFold {
 public:
  ColumnFold(const Tree& tree, const std::byte* first, std::int64_t stride, std::int64_t lanes)
      : tree_(tree), first_(first), stride_(stride * tree.size), lanes_(lanes), row_bytes_(lanes * tree.size) {}

  void into(std::byte* result) const {
    if (tree_.is_in_order) {
      std::memcpy(result, first_, row_bytes_);
      for (std::int64_t place = 1; place < tree_.length; ++place) join(result, result, first_ + place * stride_);
      return;
    }
    const auto levels = std::ssize(tree_.plan) + std::bit_width(static_cast<std::uint64_t>(tree_.tile));
    const auto scratch = std::make_unique_for_overwrite<std::byte[]>(levels * row_bytes_);
    std::memcpy(result, within_tile(0, tree_.tile, scratch.get()), row_bytes_);
  }

 private:
  /// The tree of `Order::tree` over these places of the first tile.
  const std::byte* within_tile(std::int64_t place, std::int64_t count, std::byte* scratch) const {
    if (count == 1) return after(tree_.plan.size(), place, scratch);
    const auto half = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(count - 1)));
    const std::byte* left = within_tile(place, half, scratch);
    return join(scratch, left, within_tile(place + half, count - half, scratch + row_bytes_));
  }

  /// What a place holds after so many steps of the plan.
  const std::byte* after(std::size_t steps, std::int64_t place, std::byte* scratch) const {
    while (steps > 0 && place >= tree_.plan[steps - 1].count) --steps;
    if (steps == 0) return first_ + place * stride_;
    const std::byte* left = after(steps - 1, place, scratch);
    return join(scratch, left, after(steps - 1, tree_.plan[steps - 1].from + place, scratch + row_bytes_));
  }

  const std::byte* join(std::byte* result, const std::byte* left, const std::byte* right) const {
    combine(tree_.op, tree_.dtype, result, left, right, lanes_);
    return result;
  }

  const Tree& tree_;
  const std::byte* first_;
  std::int64_t stride_, lanes_, row_bytes_;
};

/// Calls `body(first, last)` on parts of [0, count), where each item reads `work` elements.
void share_out(std::int64_t count, std::int64_t work, const std::function<void(std::int64_t, std::int64_t)>& body) {
  const std::int64_t each = std::max<std::int64_t>(kTaskSize / work, 1);
  if (count <= each) return body(0, count);
  parallel_tasks((count - 1) / each + 1,
                 [&](std::int64_t task) { body(task * each, std::min(count, (task + 1) * each)); });
}

/// Where the folds of a tensor's last axis start, in the order of their results.
Rows starts_of(const Tensor& input) {
  Shape extents = input.shape;
  extents.back() = 1;
  const Tensor starts[] = {crop(input, extents)};
  return Rows(starts);
}

void fold_rows(const Tree& tree, const Tensor& input, std::byte* results) {
  const Rows starts = starts_of(input);
  share_out(starts.count() * starts.length(), tree.length, [&](std::int64_t first, std::int64_t last) {
    const auto scratch = std::make_unique_for_overwrite<std::byte[]>(tree.plan.empty() ? 0 : tree.length * tree.size);
    for (std::int64_t row = first; row < last;) {
      const std::int64_t run = row / starts.length(), place = row % starts.length();
      const std::int64_t end = std::min(last, (run + 1) * starts.length());
      for (std::int64_t start = starts.offsets(run)[0] + place * starts.step(0); row < end; start += starts.step(0)) {
        fold_row(tree, results + row++ * tree.size, input.data + start * tree.size, scratch.get());
      }
    }
  });
}

void fold_columns(const Tree& tree, const Tensor& input, std::byte* results) {
  const Rows starts = starts_of(input);
  const std::int64_t lanes = std::min(starts.length(), kMostLanes), bands = (starts.length() - 1) / lanes + 1;
  share_out(starts.count() * bands, lanes * tree.length, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t band = first; band < last; ++band) {
      const std::int64_t row = band / bands, column = band % bands * lanes;
      const ColumnFold fold(tree, input.data + (starts.offsets(row)[0] + column) * tree.size, input.strides.back(),
                            std::min(lanes, starts.length() - column));
      fold.into(results + (row * starts.length() + column) * tree.size);
    }
  });
}

Types infer_reduce(const Signature& signature) {
  reduction_of(signature.attributes);
  const Attributes& attributes = signature.attributes;
  std::ignore = attributes.flag("in_order");
  if (attributes.has("vec_tile") &&
      std::ranges::any_of(attributes.integers("vec_tile"), [](auto n) { return n < 1; })) {
    refuse("the sizes of a tile must be positive");
  }
  return {{whole_bytes(signature), reduced_shape(signature.operands[0].shape, signature.axis(), attributes)}};
}

void run_reduce(Step& step) {
  const Tensor input = with_axis_last(step.input(0), step.axis());
  const Tensor result = step.output(reduced_shape(step.valid(0), step.axis(), step.attributes()));
  if (result.count() == 0) return;
  if (input.shape.back() == 0) {
    return copy_into(result, repeated(result.dtype, result.shape, identity(reduction_of(step.attributes()))));
  }
  if (const Rows starts = starts_of(input); starts.step(0) == 1 && starts.length() >= kLeastLanes) {
    return fold_columns(tree_of(step, input.dtype, false), input, mutable_data(result));
  }
  fold_rows(tree_of(step, input.dtype, true), input.strides.back() == 1 ? input : packed(input), mutable_data(result));
}

Types infer_scan(const Signature& signature) {
  reduction_of(signature.attributes);
  std::ignore = signature.axis();
  return {{whole_bytes(signature), signature.operands[0].shape}};
}

/// From the first element on, rounding at every step.
void run_scan(Step& step) {
  const Tensor source = with_axes_swapped(step.input(0), 0, step.axis()), totals = allocate(source.dtype, source.shape);
  copy_into(totals, source);

  const Op op = step.moves_marks() ? Op::max : facts(reduction_of(step.attributes())).combine;
  const std::int64_t lanes = totals.count() / std::max<std::int64_t>(totals.shape[0], 1);
  const std::size_t row_bytes = bytes_of(totals.dtype, lanes);
  for (std::int64_t place = 1; lanes > 0 && place < totals.shape[0]; ++place) {
    std::byte* row = mutable_data(totals) + place * row_bytes;
    combine(op, totals.dtype, row, row - row_bytes, row, lanes);
  }
  step.set_output(with_axes_swapped(totals, 0, step.axis()));
}

constexpr Operation kRows[] = {
    {"reduce", 1, 1, infer_reduce, run_reduce, Spread::along_axis},
    {"scan", 1, 1, infer_scan, run_scan, Spread::with_data},
};

}  // namespace reducing
}  // namespace

Operations reduce_operations() { return reducing::kRows; }

}  // namespace tileprobe::ir
