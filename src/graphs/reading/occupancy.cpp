#include "graphs/reading/occupancy.h"

namespace tileprobe::graphs::reading {

void Occupancy::write(const model::LogicalTensor& tensor, model::Magic storage) {
  if (!tensor.address) return;
  std::erase_if(tenants_, [&](const auto& entry) {
    const auto& [old, old_storage, maker] = entry.second;
    const model::Span shared{std::max(old->address->first, tensor.address->first),
                             std::min(old->address->second, tensor.address->second)};
    if (old_storage == storage || old->memory != tensor.memory || shared.first >= shared.second) return false;
    overwritten_[old->magic] = {{},    maker, emitter_.source(), old->magic, tensor.magic, tensor.memory.value_or(0),
                                shared};
    return true;
  });
  name(tensor, storage);
}

void Occupancy::name(const model::LogicalTensor& tensor, model::Magic storage) {
  if (tensor.address) tenants_.try_emplace(tensor.magic, &tensor, storage, emitter_.source());
}

bool Occupancy::finds_overwritten(model::Magic tensor) {
  const auto found = overwritten_.find(tensor);
  if (found == overwritten_.end()) return false;
  found->second.reader = emitter_.source();
  if (!emitter_.made.overlap) emitter_.made.overlap = found->second;
  return true;
}

}  // namespace tileprobe::graphs::reading
