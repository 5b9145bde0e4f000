#include "flow/host/term.h"

#include "base/error.h"
#include "flow/host/values.h"
#include "tensor/layout.h"

namespace tileprobe::flow::host {
namespace {

Shape row_major(const Shape& shape) { return Tensor::over(DType::u8, shape, nullptr).strides; }

/// Whether a layout reaches each of so many elements once.
bool covers(const Tensor& layout, std::int64_t count) {
  return layout.count() == count && permuted(layout, in_memory_order(layout)).contiguous();
}

}  // namespace

Term::Term(Ids ids, DType dtype, Shape shape)
    : base_(std::make_shared<Base>(Base{dtype, std::move(ids)})),
      shape_(std::move(shape)),
      strides_(row_major(shape_)) {
  invariant(base_->ids.size() == count(), "a term has an id for each element");
}

Term::Term(Event event, Shape shape) : shape_(std::move(shape)), strides_(row_major(shape_)) {
  event.count = count();
  base_ = std::make_shared<Base>(Base{event.recipe.dtype, {}, std::move(event)});
}

std::int64_t Term::count() const { return count_of(shape_); }

Ids Term::ids() const {
  if (count() == 0) return {};
  if (base_->waiting) {
    base_->waiting->values = computed(recording()->tape, *base_->waiting).owner;
    base_->ids = recording()->tape.add(*std::exchange(base_->waiting, std::nullopt));
  }
  const Ids& all = base_->ids;
  const Rows rows(std::array{layout()});
  const std::int64_t step = rows.step(0), length = rows.length();
  Ids ids;
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    const std::int64_t first = rows.offsets(row)[0];
    if (step == 1) {
      ids.append(all, {first, first + length});
    } else if (step == 0 || all.runs().size() == 1) {
      ids.append({all.at(first), all.runs().front().step * step, length});
    } else {
      for (std::int64_t i = 0; i < length; ++i) ids.append(all.at(first + i * step));
    }
  }
  return ids;
}

Term Term::viewed_as(Tensor layout) const {
  Term view = *this;
  view.shape_ = std::move(layout.shape);
  view.strides_ = std::move(layout.strides);
  return view;
}

Term Term::broadcast(const Shape& shape) const {
  if (shape == shape_) return *this;
  const auto fits = [](std::int64_t own, std::int64_t wanted) { return own == wanted || own == 1; };
  if (shape.size() < shape_.size() || !std::equal(shape_.rbegin(), shape_.rend(), shape.rbegin(), fits))
    refuse("{} cannot be broadcast to {}", to_string(shape_), to_string(shape));
  return viewed_as(broadcast_to(layout(), shape));
}

Term Term::permuted(const Shape& axes) const {
  if (!std::ranges::is_permutation(axes, all_axes(shape_.size())))
    refuse("{} is no order of the axes of {}", to_string(axes), to_string(shape_));
  return viewed_as(tileprobe::permuted(layout(), axes));
}

Term Term::reshaped(Shape shape) const {
  if (count_of(shape) != count()) refuse("{} cannot be reshaped to {}", to_string(shape_), to_string(shape));
  if (shape == shape_) return *this;
  if (!layout().contiguous()) return {ids(), dtype(), std::move(shape)};
  return viewed_as(Tensor::over(dtype(), std::move(shape), nullptr));
}

Term Term::strided(Shape shape, Shape strides) const {
  bool fits = shape.size() == strides.size();
  std::int64_t last = 0;
  for (std::size_t axis = 0; fits && axis < shape.size(); ++axis) {
    fits = shape[axis] > 0 && strides[axis] >= 0;
    last += (shape[axis] - 1) * strides[axis];
  }
  if (!fits || last >= count()) refuse("this view does not lie in {}", to_string(shape_));
  return reshaped({count()}).viewed_as({dtype(), std::move(shape), std::move(strides)});
}

bool Term::accept(const Tensor& values) const {
  if (!base_->waiting || values.dtype != dtype() || values.shape != shape_ || !covers(layout(), base_->waiting->count))
    return false;
  Tensor own = allocate(dtype(), shape_);
  own.strides = strides_;
  copy_into(own, values);
  base_->waiting->values = own.owner;
  base_->ids = recording()->tape.add(*std::exchange(base_->waiting, std::nullopt));
  return true;
}

}  // namespace tileprobe::flow::host
