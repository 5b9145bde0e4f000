#pragma once

// What the vendor's computing opcodes mean. Every value is exactly the valid box of its tensor, without padding.

#include "graphs/reading/emitter.h"
#include "graphs/reading/lost_attributes.h"

namespace tileprobe::graphs::reading {

struct Computation {
  const model::Function& function;
  const model::Operation& operation;
  std::vector<ir::Value> operands;
  DType dtype = DType::f32;  ///< Of its first output. Later ones are scratch.
  Shape valid;               ///< Of that output.
  Emitter& emitter;
  LostAttributes& lost;
};

/// The first output, whose extents may be other than `valid`. Refuses an opcode or an attribute that we cannot run.
ir::Value compute(const Computation& computation);

/// The value with the two axes of "op_attr_shape" swapped; without that attribute, the last two.
ir::Value transposed(const model::Operation& operation, ir::Value value, Emitter& emitter);
Shape transposed(const model::Operation& operation, Shape shape);

/// Whether the attribute is there, and is neither 0 nor false.
bool is_set(const model::Operation& operation, std::string_view key);

/// Refuses an attribute that is known to change the meaning in a way that we do not follow, and notes unknown ones.
void screen_attributes(const model::Operation& operation, Translation& translation);

}  // namespace tileprobe::graphs::reading
