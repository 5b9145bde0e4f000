#include "ir/run/spread.h"

#include <cmath>

#include "ir/run/state.h"
#include "numeric/cast.h"
#include "ops/elementwise.h"

namespace tileprobe::ir {
namespace {

using Helds = std::vector<Held>;

bool is_finite(const Tensor& tensor) {
  return !is_float(tensor.dtype) || all_finite(tensor.dtype, packed(tensor).data, tensor.count());
}

/// Raises `into`, which is row-major, to the marks that broadcast to it.
void raise_to(const Tensor& into, const Tensor& marks) {
  const Tensor other = packed(broadcast_to(marks, into.shape));
  const Input inputs[] = {{into.data}, {other.data}};
  apply(Op::max, kMarkType, mutable_data(into), inputs, into.count());
}

/// The worst mark of each line along an axis, which is left with an extent of 1.
Tensor worst_along(Step& step, const Held& operand, std::size_t axis) {
  const Tensor lines = packed(with_axis_last(operand.marks, axis));
  Shape shape = operand.valid;
  const std::int64_t length = std::exchange(shape[axis], 1);
  const Tensor worst = allocate(kMarkType, shape);
  for (std::int64_t line = 0, count = worst.count(); line < count; ++line) {
    const std::span marks(data_as<Mark>(lines) + line * length, length);
    const auto [least, most] = marks.empty() ? std::ranges::minmax_result<Mark>{} : std::ranges::minmax(marks);
    const bool mixes = Marks::kind(least) <= Origin::Kind::nonfinite;
    mutable_data<Mark>(worst)[line] = mixes ? step.state().marks.mixed(most, step.node().site) : most;
  }
  return worst;
}

bool broadcasts(const Shape& from, const Shape& to) {
  return from.size() <= to.size() && std::equal(from.rbegin(), from.rend(), to.rbegin(), [](auto extent, auto wanted) {
           return extent == 1 || extent == wanted;
         });
}

/// An operand's marks, in a shape that broadcasts to the result's.
Tensor share_of(Step& step, const Held& operand, std::size_t index, const Shape& shape) {
  const Spread spread = step.node().operation->spread;
  const std::size_t rank = operand.valid.size();
  Tensor share;
  if (spread == Spread::elementwise || (spread == Spread::product && index >= 2)) {
    share = operand.marks;
  } else if (spread == Spread::along_axis && index == 0) {
    share = worst_along(step, operand, step.axis());
    if (shape.size() < rank && share.count() == count_of(shape)) share = reshaped(share, shape);
  } else if (spread == Spread::product && index < 2 && rank >= 2) {
    Held matrix = operand;
    if (step.attributes().flag(index == 0 ? "a_trans" : "b_trans")) {
      matrix.marks = with_axis_last(matrix.marks, rank - 2);
      matrix.valid = matrix.marks.shape;
    }
    share = worst_along(step, matrix, rank - 1 - index);
  }
  if (share.data != nullptr && broadcasts(share.shape, shape)) return share;
  return repeated_code(kMarkType, {}, worst_of(operand.marks));
}

/// A selection takes the marks of its condition, and of what it selects.
void drop_unselected(Helds& operands, const Shape& shape) {
  const Tensor condition = packed(broadcast_to(operands[0].data, shape));
  for (std::size_t side = 1; side <= 2; ++side) {
    if (!operands[side].is_marked()) continue;
    const Tensor marks = operands[side].marks = broadcast_to(operands[side].marks, shape).clone();
    for (std::int64_t i = 0, count = marks.count(); i < count; ++i) {
      if ((data_as<std::uint8_t>(condition)[i] != 0) != (side == 1)) mutable_data<Mark>(marks)[i] = 0;
    }
  }
}

/// Finds the origin of an element that is not finite, and has inherited none.
class Births {
 public:
  Births(Step& step, const Helds& operands, const Tensor& result)
      : step_(step), dtype_(result.dtype), is_elementwise_(step.node().operation->spread == Spread::elementwise) {
    for (const Held& operand : operands) {
      if (is_elementwise_ && broadcasts(operand.valid, result.shape) && operands_.size() < Origin{}.operands.size()) {
        operands_.push_back(broadcast_to(operand.data, result.shape));
      } else if (!is_finite(operand.data)) {
        passes_on_ = true;
      }
    }
  }

  Mark at(std::int64_t index, double result) {
    if (passes_on_) return 0;
    Origin origin{
        .kind = Origin::Kind::nonfinite, .maker = step_.node().site, .result = result, .largest = largest(dtype_)};
    for (const Tensor& operand : operands_) {
      const double value = origin.operands.at(origin.operand_count++) = operand.at(index);
      if (std::isnan(value) || (std::isinf(value) && std::isinf(result))) return 0;
    }
    const bool is_pole = origin.operand_count > 0 && origin.operands.at(origin.operand_count - 1) == 0;
    const bool is_outside = is_elementwise_ && (std::isnan(result) || is_pole);
    origin.cause = is_outside ? Cause::domain : Cause::overflow;
    Mark& known = known_[is_outside ? 1 : 0];
    if (known == 0) known = step_.state().marks.add(origin);
    return known;
  }

 private:
  Step& step_;
  DType dtype_;
  bool is_elementwise_;
  std::vector<Tensor> operands_;
  bool passes_on_ = false;
  Mark known_[2] = {};
};

void settle_nonfinite(Step& step, const Helds& operands, const Tensor& result, const Tensor& marks, bool all_finite) {
  Mark* const all = mutable_data<Mark>(marks);
  const std::int64_t count = marks.count();
  if (all_finite) {
    std::replace_if(all, all + count, [](Mark mark) { return Marks::kind(mark) == Origin::Kind::nonfinite; }, 0);
    return;
  }
  const Tensor values = allocate(DType::f64, result.shape);
  result.read(0, count, DType::f64, mutable_data(values));
  Births births(step, operands, result);
  for (std::int64_t i = 0; i < count; ++i) {
    const double value = data_as<double>(values)[i];
    if (Marks::kind(all[i]) > Origin::Kind::nonfinite) continue;
    all[i] = std::isfinite(value) ? 0 : all[i] != 0 ? all[i] : births.at(i, value);
  }
}

}  // namespace

void mark_as_used(const Tensor& marks, Marks& table, Site site) {
  const Rows rows({&marks, 1});
  Mark old = 0, used = 0;
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    Mark* const first = mutable_data<Mark>(marks) + rows.offsets(row)[0];
    for (std::int64_t i = 0; i < rows.length(); ++i) {
      Mark& mark = first[i * rows.step(0)];
      if (mark != old) used = table.used(old = mark, site);
      mark = used;
    }
  }
}

Mark worst_index_mark(const Step& step) {
  Mark worst = 0;
  for (std::size_t i = 0; i < step.operand_count(); ++i) {
    if (step.node().operation->takes_index_at(i)) worst = std::max(worst, worst_of(step.taken(i).marks));
  }
  return step.state().marks.used(worst, step.node().site);
}

void spread_taint(Step& step) {
  for (std::size_t n = 0; n < step.node().results.size(); ++n) {
    Held& result = step.result(n);
    const bool finite = is_finite(result.data);
    if (finite && !step.took_taint()) continue;

    Helds operands;
    for (std::size_t i = 0; i < step.operand_count(); ++i) operands.push_back(step.taken(i));
    if (step.node().is("where")) drop_unselected(operands, result.valid);
    const Tensor marks = packed(repeated_code(kMarkType, result.valid, 0));
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].is_marked()) raise_to(marks, share_of(step, operands[i], i, result.valid));
    }
    if (step.took_taint()) mark_as_used(marks, step.state().marks, step.node().site);
    settle_nonfinite(step, operands, result.data, marks, finite);
    if (worst_of(marks) != 0) result.marks = marks;
  }
}

}  // namespace tileprobe::ir
