#pragma once

// The test's own arrays on the tape. Everything in this folder needs a recording to be under way.

#include "flow/recording.h"

namespace tileprobe::flow::host {

/// Ids in the shape of an array. A term that a step has made is put on the tape only when it is needed: as an operand,
/// with values that we compute, or as the step's outcome, with the values that the library gave.
class Term {
 public:
  Term(Ids ids, DType dtype, Shape shape);
  /// The results of an event that has no values yet.
  Term(Event event, Shape shape);

  [[nodiscard]] DType dtype() const { return base_->dtype; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::int64_t count() const;
  /// In row-major order.
  [[nodiscard]] Ids ids() const;

  // Other views of the same elements.
  [[nodiscard]] Term broadcast(const Shape& shape) const;
  [[nodiscard]] Term permuted(const Shape& axes) const;
  [[nodiscard]] Term reshaped(Shape shape) const;
  /// The strides count elements in row-major order.
  [[nodiscard]] Term strided(Shape shape, Shape strides) const;

  /// Gives these values to the event that is waiting for them. Nothing if there is none, or they do not fit it.
  [[nodiscard]] bool accept(const Tensor& values) const;

 private:
  struct Base {
    DType dtype;
    Ids ids;
    std::optional<Event> waiting;
  };

  [[nodiscard]] Tensor layout() const { return {dtype(), shape_, strides_}; }
  [[nodiscard]] Term viewed_as(Tensor layout) const;

  std::shared_ptr<Base> base_;
  Shape shape_;
  Shape strides_;
};

}  // namespace tileprobe::flow::host
