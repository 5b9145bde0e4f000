#pragma once

#include <functional>
#include <memory>
#include <span>

#include "machine/compute.h"

namespace tileprobe::library {

/// Values to write formulas with. Each step is one of the op table, so it has its taint and its event on the tape.
/// An array has no shape, and a scalar stands for any number of elements.
class Array {
 public:
  /// For `picked`: a zero.
  static constexpr std::int64_t kZero = -1;

  Array(Instruction& instruction, Values values)
      : instruction_(&instruction), values_(std::make_shared<Values>(std::move(values))) {}

  [[nodiscard]] Instruction& instruction() const { return *instruction_; }
  [[nodiscard]] const Values& values() const { return *values_; }
  [[nodiscard]] DType dtype() const { return values_->dtype(); }
  [[nodiscard]] std::int64_t count() const { return values_->count(); }
  [[nodiscard]] double at(std::int64_t index) const { return values_->at(index); }

  /// A scalar of the same type.
  [[nodiscard]] Array constant(double value) const;
  /// Elements of the same type that follow from nothing but their place.
  [[nodiscard]] Array table(std::int64_t count, const std::function<double(std::int64_t)>& value_at) const;

  [[nodiscard]] Array to(DType dtype, Round round = Round::nearest_even) const;
  [[nodiscard]] Array whole(Round round) const;
  [[nodiscard]] Array bits_as(DType dtype) const { return {*instruction_, reinterpreted(*values_, dtype)}; }
  /// The same, as a step on the tape, for bits that were not written as elements of that type.
  [[nodiscard]] Array decoded_as(DType dtype) const;

  [[nodiscard]] Array picked(std::int64_t count, const std::function<std::int64_t(std::int64_t)>& source_of) const;
  /// By places that were computed.
  [[nodiscard]] Array gathered(const Array& places, const std::function<std::int64_t(std::int64_t)>& first_of) const;
  [[nodiscard]] Array slice(std::int64_t first, std::int64_t count) const;
  /// All of it so many times over: a row for each row of a matrix.
  [[nodiscard]] Array tiled(std::int64_t times) const;
  /// Each element so many times: a column for each column of a matrix.
  [[nodiscard]] Array stretched(std::int64_t times) const;
  [[nodiscard]] Array transposed(std::int64_t rows) const;
  /// The first columns of each row of `width`, and zeros if there are too few.
  [[nodiscard]] Array with_columns(std::int64_t columns, std::int64_t width) const;

  /// One result for each row of `length`, folded as a tree.
  [[nodiscard]] Array folded(Reduction reduction, std::int64_t length) const;
  [[nodiscard]] Array summed(std::int64_t length) const { return folded(Reduction::sum, length); }

  struct Ranking;
  /// The first `kept` of each row of `length`, from the largest down. Equals keep their order, and NaN is the largest.
  [[nodiscard]] Ranking ranked(std::int64_t length, std::int64_t kept) const;

 private:
  Instruction* instruction_;
  std::shared_ptr<const Values> values_;
};

struct Array::Ranking {
  Array values;
  Array places;  ///< Within their rows, as i32.
};

/// The order of `Array::ranked`.
bool ranks_before(double one, double other);

Array map(Op op, const Array& operand);
Array map(Op op, const Array& left, const Array& right);
Array joined(std::span<const Array> parts);
/// `then` where the relation holds between `left` and the limit.
Array where(const Array& left, Relation relation, const Array& limit, const Array& then, const Array& otherwise);

inline Array operator+(const Array& left, const Array& right) { return map(Op::add, left, right); }
inline Array operator-(const Array& left, const Array& right) { return map(Op::sub, left, right); }
inline Array operator*(const Array& left, const Array& right) { return map(Op::mul, left, right); }
inline Array operator/(const Array& left, const Array& right) { return map(Op::div, left, right); }
inline Array operator-(const Array& operand) { return map(Op::neg, operand); }
inline Array operator+(const Array& left, double right) { return left + left.constant(right); }
inline Array operator-(const Array& left, double right) { return left - left.constant(right); }
inline Array operator*(const Array& left, double right) { return left * left.constant(right); }
inline Array operator/(const Array& left, double right) { return left / left.constant(right); }
inline Array operator-(double left, const Array& right) { return right.constant(left) - right; }
inline Array operator/(double left, const Array& right) { return right.constant(left) / right; }

}  // namespace tileprobe::library
