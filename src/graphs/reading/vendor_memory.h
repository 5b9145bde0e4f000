#pragma once

#include "graphs/reading/emitter.h"

namespace tileprobe::graphs::reading {

bool is_on_chip(const model::LogicalTensor& tensor);
/// Whether the opcode writes a box of its output, and leaves the rest.
bool writes_a_part(const model::Operation& operation);

/// The tensors of one run of one of the vendor's functions. Most are values. Those of a raw tensor that is shared,
/// aliased or written in parts are boxes of one memory.
class VendorMemory {
 public:
  VendorMemory(const model::Function& function, Emitter& emitter);

  const model::Function& function;

  /// Makes the memory of a tensor this one. False if it has one already.
  bool bind(model::Magic tensor, ir::Value memory);
  /// Whether two tensors are boxes of one memory, or of one raw tensor on the chip.
  [[nodiscard]] bool share_bytes(model::Magic first, model::Magic second) const;
  [[nodiscard]] bool is_memory(model::Magic tensor) const { return memories_.contains(key_of(tensor)); }
  /// All of a tensor's memory, in the given shape or else in that of its raw tensor.
  ir::Value memory(model::Magic tensor, Shape shape = {});

  /// In its raw tensor.
  Shape offset(model::Magic tensor);
  void set_offset(model::Magic tensor, Shape offset) { offsets_[tensor] = std::move(offset); }
  /// What the file declares, within the tensor's shape. Empty if it declares none.
  std::optional<Shape> declared_valid(model::Magic tensor);
  /// That, or else its shape.
  Shape valid(model::Magic tensor);

  /// Its valid box.
  ir::Value read(model::Magic tensor);
  /// A box of its raw tensor.
  ir::Value read(model::Magic tensor, const Shape& offsets, const Shape& extents, const Shape& raw_shape = {});
  void write(model::Magic tensor, ir::Value value);

 private:
  [[nodiscard]] model::Magic key_of(model::Magic tensor) const;

  Emitter& emitter_;
  std::map<model::Magic, std::optional<ir::Value>> memories_;  // By key. Each is made when it is first needed.
  std::set<model::Magic> detached_;                            // Raw tensors whose alias is not followed.
  std::map<model::Magic, ir::Value> values_;
  std::map<model::Magic, Shape> offsets_;
};

}  // namespace tileprobe::graphs::reading
