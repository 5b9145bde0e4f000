#include "bisect/tiles/lent_memory.h"

namespace tileprobe::bisect {

bool LentMemory::takes_over(const ir::Node& node) {
  if (node.operation->writes_operand) {
    const ir::Value target = state_.owner_of(node.operands.front());
    if (loans_.erase(target) > 0) rewritten_.insert(target);
  }
  return node.is("view") && lend(node);
}

bool LentMemory::lend(const ir::Node& view) {
  const ir::Value source = view.operands.front(), owner = state_.owner_of(source);
  if (!state_.is_ever_written(source) || state_.argument_of(source) != nullptr || rewritten_.contains(owner))
    return false;
  ir::Step step(state_, view);
  const ir::Held& held = step.held(0);
  const Box box{step.integers("offsets"), step.integers("shape")};
  if (!held.data.owner || bits(held.data.dtype) < 8) return false;
  for (std::size_t axis = 0; axis < box.extents.size(); ++axis) {
    const std::int64_t offset = box.offsets[axis], extent = box.extents[axis];
    if (offset < 0 || extent < 1 || offset > std::min(held.valid[axis], held.data.shape[axis]) - extent) return false;
  }
  if (step.valid_within(box.extents) != box.extents) return false;

  Loan& loan = loans_[owner];
  if (loan.memory != held.data.owner) loan = {held.data.owner};
  step.note_read(0, box);
  step.set({box.extents, box.extents, slice(held.data, box)});
  for (ir::Observer* observer : state_.options.observers) observer->executed(step);
  return true;
}

std::optional<Fingerprint>* LentMemory::note_on(const Tensor& tensor) {
  for (auto& [value, loan] : loans_) {
    if (loan.memory == tensor.owner)
      return &loan.fingerprints[{tensor.data, tensor.dtype, tensor.shape, tensor.strides}];
  }
  return nullptr;
}

}  // namespace tileprobe::bisect
