// Writing elements where indices say. The operands are the destination, the values, and then the indices. Writes
// happen in the row-major order of the indices, so that of two equal ones the later wins.

#include "base/error.h"
#include "ir/operations/families.h"
#include "ir/operations/indices.h"

namespace tileprobe::ir {
namespace {
namespace scattering {

constexpr std::size_t kValues = 1, kFirstIndex = 2;
constexpr int kMostIndices = 4;
constexpr unsigned kIndexOperands = ((1U << kMostIndices) - 1) << kFirstIndex;

/// The attribute "combine": how a value joins the element that is there. Without it, it replaces that element.
std::optional<Op> combination(const Attributes& attributes) {
  if (!attributes.has("combine")) return std::nullopt;
  for (const Op op : {Op::add, Op::mul}) {
    if (attributes.text("combine") == name(op)) return op;
  }
  refuse("a scatter combines by add or mul, not by '{}'", attributes.text("combine"));
}

Combine combination(const Step& step) {
  const std::optional<Op> op = combination(step.attributes());
  return op ? step.combining(*op, step.moves_marks() ? kMarkType : step.held(kValues).data.dtype) : nullptr;
}

DType check_types(const Signature& signature, bool may_convert) {
  const DType dtype = whole_bytes(signature), given = signature.operands[kValues].dtype;
  if (given != dtype && !(may_convert && is_float(given) && is_float(dtype) && bits(given) >= 8)) {
    refuse("it cannot put {} into {}", name(given), name(dtype));
  }
  for (std::size_t n = kFirstIndex; n < signature.operands.size(); ++n) require_indices(signature, n);
  combination(signature.attributes);
  return dtype;
}

Types infer_scatter(const Signature& signature) {
  require_cover(signature, 0, kFirstIndex, signature.axis());
  if (!signature.operands[kValues].shape.empty()) require_cover(signature, kValues, kFirstIndex, std::nullopt);
  return {{check_types(signature, false), signature.operands[0].shape}};
}

/// result[i, index[i, j]] = values[i, j], for axis 1. What lands in padding is lost.
void run_scatter(Step& step) {
  const std::size_t axis = step.axis();
  const Tensor original = step.input(0), result = step.output(original.shape);
  copy_into(result, original);
  Shape shape = step.valid(kFirstIndex);
  for (std::size_t other = 0; other < shape.size(); ++other) {
    if (other != axis) shape[other] = std::min(shape[other], result.shape[other]);
  }
  const Indices indices = take_indices(step, kFirstIndex, shape, {axis, step.shape(0)[axis]});
  const Tensor values = broadcast_to(step.input(kValues, step.shape(kValues).empty() ? Shape{} : shape), shape);
  if (indices.reach == 0) return;

  const Mover mover(pinned(result, shape, axis), values, combination(step));
  const Rows& rows = mover.rows();
  for (std::int64_t row = 0, place = 0; row < rows.count(); ++row) {
    const Rows::Offsets start = rows.offsets(row);
    for (std::int64_t i = 0; i < rows.length(); ++i, ++place) {
      const std::int64_t index = indices.values[place];
      if (index == Indices::kNowhere || index >= result.shape[axis]) continue;
      mover.move_run(start[0] + i * rows.step(0) + index * result.strides[axis], start[1] + i * rows.step(1));
    }
  }
}

/// Where whole slices go. The values have the axes of the indices in place of `span` axes of the destination. There is
/// a tensor of indices for each of those, or a single one that counts through them all.
class Slots {
 public:
  explicit Slots(Step& step)
      : axis_(step.axis()),
        index_rank_(step.shape(kFirstIndex).size()),
        span_(step.shape(0).size() + index_rank_ - step.shape(kValues).size()) {
    // An index with no value, or a value with no index, is padding.
    const Shape& value_extents = step.valid(kValues);
    Shape extents = part(value_extents, index_rank_);
    for (std::size_t n = kFirstIndex; n < step.operand_count(); ++n) shrink(extents, step.valid(n));
    slice_shape_ = spliced(value_extents, axis_, index_rank_, {});
    shrink(slice_shape_, spliced(step.shape(0), axis_, span_, {}));
    values_ = step.input(kValues, spliced(slice_shape_, axis_, 0, extents));

    slot_shape_ = part(step.shape(0), span_);
    const bool is_flat = step.operand_count() == kFirstIndex + 1;
    const Shape limits = is_flat ? Shape{count_of(slot_shape_)} : slot_shape_;
    slots_.resize(count_of(extents));
    for (std::size_t n = 0; n < limits.size(); ++n) {
      const Indices indices = take_indices(step, kFirstIndex + n, extents, {axis_ + n, limits[n], is_flat ? span_ : 1});
      for (std::size_t place = 0; place < slots_.size(); ++place) {
        const bool is_lost = slots_[place] == Indices::kNowhere || indices.values[place] == Indices::kNowhere;
        slots_[place] = is_lost ? Indices::kNowhere : slots_[place] * limits[n] + indices.values[place];
      }
    }
  }

  void fill(const Tensor& target, const Combine& combine) const {
    if (values_.count() == 0) return;
    if (target.dtype == values_.dtype) return put(target, span_, slots_, combine);

    // Only the slices that change are converted.
    std::vector<std::int64_t> used = slots_, renumbered = slots_;
    std::erase(used, Indices::kNowhere);
    std::ranges::sort(used);
    used.erase(std::ranges::unique(used).begin(), used.end());
    for (std::int64_t& slot : renumbered) {
      if (slot != Indices::kNowhere) slot = std::ranges::lower_bound(used, slot) - used.begin();
    }
    const Tensor stored = allocate(target.dtype, spliced(slice_shape_, axis_, 0, {std::ssize(used)}));
    const Tensor working = allocate(values_.dtype, stored.shape);
    const Tensor in_target = pinned(target, slice_shape_, axis_, span_),
                 in_stored = pinned(stored, slice_shape_, axis_);
    const Mover fetch(in_stored, in_target), give_back(in_target, in_stored);
    const std::int64_t near = slot_stride(stored, 1), far = slot_stride(target, span_);
    for (std::int64_t n = 0; n < std::ssize(used); ++n) fetch.move_slice(n * near, used[n] * far);
    cast(working.dtype, mutable_data(working), stored.dtype, stored.data, stored.count());
    put(working, 1, renumbered, combine);
    cast(stored.dtype, mutable_data(stored), working.dtype, working.data, stored.count());
    for (std::int64_t n = 0; n < std::ssize(used); ++n) give_back.move_slice(used[n] * far, n * near);
  }

  void report(Step& step, bool is_update) const {
    if (values_.count() == 0) return;
    Box box{.extents = spliced(slice_shape_, axis_, 0, Shape(span_, 1))};
    for (const std::int64_t slot : slots_) {
      if (slot == Indices::kNowhere) continue;
      box.offsets = spliced(Shape(slice_shape_.size()), axis_, 0, coordinates_of(slot_shape_, slot));
      step.wrote(box, is_update);
    }
  }

 private:
  /// `destination` is row-major, and its slots take `span` axes.
  void put(const Tensor& destination, std::size_t span, std::span<const std::int64_t> slots,
           const Combine& combine) const {
    const Mover mover(pinned(destination, slice_shape_, axis_, span), pinned(values_, slice_shape_, axis_, index_rank_),
                      combine);
    const Tensor places{.shape = part(values_.shape, index_rank_), .strides = part(values_.strides, index_rank_)};
    const std::int64_t stride = slot_stride(destination, span);
    for (std::int64_t place = 0; place < std::ssize(slots); ++place) {
      if (slots[place] != Indices::kNowhere) mover.move_slice(slots[place] * stride, places.offset_of(place));
    }
  }

  [[nodiscard]] std::int64_t slot_stride(const Tensor& destination, std::size_t span) const {
    return count_of(spliced(destination.shape, 0, axis_ + span, {}));
  }

  [[nodiscard]] Shape part(const Shape& shape, std::size_t count) const {
    const auto axes = std::span(shape).subspan(axis_, count);
    return {axes.begin(), axes.end()};
  }

  static void shrink(Shape& shape, const Shape& most) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = std::min(shape[axis], most[axis]);
  }

  std::size_t axis_, index_rank_, span_;
  Shape slice_shape_, slot_shape_;
  Tensor values_;
  std::vector<std::int64_t> slots_;
};

Types infer_index_put(const Signature& signature) {
  check_types(signature, true);
  const Types& operands = signature.operands;
  const std::int64_t index_rank = std::ssize(operands[kFirstIndex].shape), rank = std::ssize(operands[0].shape);
  const std::int64_t span = rank + index_rank - std::ssize(operands[kValues].shape);
  const auto indices = std::span(operands).subspan(kFirstIndex);
  if (span < 1 || static_cast<std::int64_t>(signature.axis()) + span > rank ||
      (indices.size() > 1 && std::ssize(indices) != span) ||
      std::ranges::any_of(indices, [&](const Type& type) { return std::ssize(type.shape) != index_rank; })) {
    refuse("the ranks of the destination, the values and the indices do not agree");
  }
  return {};
}

/// target[i, index[j]] = values[i, j], for axis 1. It touches nothing else of the target. Values of another float
/// type are combined in that type, and each element of the target is rounded once.
void run_index_put(Step& step) {
  const Tensor target = step.target();
  const Slots slots(step);
  slots.fill(target, combination(step));
  slots.report(step, step.attributes().has("combine"));
}

constexpr Operation kRows[] = {
    {"scatter", 3, 3, infer_scatter, run_scatter, Spread::with_data, kIndexOperands},
    {"index_put", 3, 2 + kMostIndices, infer_index_put, run_index_put, Spread::with_data, kIndexOperands, true},
};

}  // namespace scattering
}  // namespace

Operations scatter_operations() { return scattering::kRows; }

}  // namespace tileprobe::ir
