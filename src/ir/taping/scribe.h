#pragma once

#include "flow/tape.h"
#include "ir/run/step.h"

namespace tileprobe::ir {

inline constexpr DType kIdType = DType::i64;

/// Writes the events of one step. It speaks of tensors of ids, each beside the tensor of the values that they name.
class Scribe {
 public:
  Scribe(flow::Tape& tape, flow::Place place) : tape(tape), place(place) {}

  /// In row-major order. An element that has no id is padding or unwritten, and gets one.
  flow::Ids list(const Tensor& ids, const Tensor& values);

  /// The ids of the event's results, in the shape of its values.
  Tensor add(flow::Event event, const Tensor& values);
  Tensor add_source(const Tensor& values, flow::Role role = flow::Role::none);
  Tensor add_constant(double exact, DType dtype, const Shape& shape);

  /// For an event whose results the interpreter never held: they are worked out from its operands.
  flow::Ids add_computed(flow::Event event);

  flow::Tape& tape;
  const flow::Place place;
};

Tensor tensor_of(const flow::Ids& ids, const Shape& shape);
flow::Ids list_of(const Tensor& ids);

}  // namespace tileprobe::ir
