#include "graphs/reading/vendor_memory.h"

#include <algorithm>

#include "base/error.h"
#include "graphs/vocabulary.h"
#include "tensor/layout.h"

namespace tileprobe::graphs::reading {
namespace {

bool is_static(const Shape& shape) {
  return std::ranges::none_of(shape, [](std::int64_t extent) { return extent < 0; });
}

}  // namespace

bool is_on_chip(const model::LogicalTensor& tensor) { return tensor.memory && tensor.memory != model::kGlobalMemory; }

bool writes_a_part(const model::Operation& operation) {
  constexpr std::string_view kOpcodes[] = {"ASSEMBLE", "ASSEMBLE_SSA", "CONTRACT", "COPY_OUT", "TRANSPOSE_MOVEOUT"};
  return std::ranges::count(kOpcodes, operation.opcode) > 0 &&
         (operation.transfer || operation.opcode != "TRANSPOSE_MOVEOUT");
}

VendorMemory::VendorMemory(const model::Function& function, Emitter& emitter) : function(function), emitter_(emitter) {
  // For a pass or two, the reshaped form of a part is an alias of the whole, and only its `RESHAPE` says of which part.
  for (const model::Operation& operation : function.operations) {
    if (operation.opcode != "RESHAPE" || operation.inputs.empty() || operation.outputs.empty()) continue;
    const model::Magic from = operation.inputs.front(), to = operation.outputs.front();
    for (const auto& [part, form] : {std::pair(from, to), std::pair(to, from)}) {
      const bool is_part =
          function.tensor(part).shape != function.raw_of(part).shape || detached_.contains(function.tensor(part).raw);
      if (is_part && function.raw_of(form).alias_of && function.graph_type != static_cast<int>(GraphType::block))
        detached_.insert(function.tensor(form).raw);
    }
  }
  for (const model::Operation& operation : function.operations) {
    if (!operation.call && !writes_a_part(operation)) continue;
    for (const model::Magic tensor : operation.outputs) memories_.try_emplace(key_of(tensor));
  }
  for (const auto& [magic, tensor] : function.tensors) {
    if (key_of(magic) != tensor.raw) memories_.try_emplace(key_of(magic));
  }
}

/// On the chip, raw tensors are padded each for its own shape, so an alias there is followed as a `RESHAPE`.
model::Magic VendorMemory::key_of(model::Magic tensor) const {
  const model::LogicalTensor& box = function.tensor(tensor);
  return is_on_chip(box) || detached_.contains(box.raw) ? box.raw : function.storage_of(tensor);
}

bool VendorMemory::bind(model::Magic tensor, ir::Value memory) {
  std::optional<ir::Value>& bound = memories_[key_of(tensor)];
  if (bound) return false;
  bound = memory;
  return true;
}

bool VendorMemory::share_bytes(model::Magic first, model::Magic second) const {
  return key_of(first) == key_of(second);
}

ir::Value VendorMemory::memory(model::Magic tensor, Shape shape) {
  const model::RawTensor& raw = function.raw_of(tensor);
  std::optional<ir::Value>& memory = memories_[key_of(tensor)];
  if (shape.empty() || !is_static(shape)) shape = raw.shape;
  if (!is_static(shape) && memory && emitter_.shape(*memory).size() == shape.size() &&
      std::ranges::equal(shape, emitter_.shape(*memory), [](auto a, auto b) { return a < 0 || a == b; }))
    shape = emitter_.shape(*memory);
  if (!is_static(shape)) {
    const std::optional<Shape> extents = declared_valid(tensor);
    if (!extents || extents->size() != shape.size())
      refuse("the files lack the size of the dynamic raw tensor {}", raw.magic);
    std::ranges::transform(shape, *extents, shape.begin(),
                           [](auto extent, auto valid) { return extent < 0 ? valid : extent; });
  }
  if (!memory) memory = emitter_.garbage(dtype_of(raw), shape);
  if (emitter_.dtype(*memory) != dtype_of(raw)) refuse("the raw tensor {} is an alias of another type", raw.magic);
  if (emitter_.shape(*memory) == shape) return *memory;
  if (count_of(shape) != count_of(emitter_.shape(*memory)))
    refuse("it takes a memory of shape {} as {}", to_string(emitter_.shape(*memory)), to_string(shape));
  return emitter_.add("alias", {*memory}, {{"shape", as_exprs(shape)}});
}

Shape VendorMemory::offset(model::Magic tensor) {
  const model::LogicalTensor& box = function.tensor(tensor);
  if (!box.dynamic_offset.empty()) return emitter_.scalars.integers(box.dynamic_offset);
  return offsets_.contains(tensor) ? offsets_.at(tensor) : box.offset;
}

std::optional<Shape> VendorMemory::declared_valid(model::Magic tensor) {
  const model::LogicalTensor& box = function.tensor(tensor);
  if (box.valid.empty()) return std::nullopt;
  if (box.valid.size() != box.shape.size()) refuse("the valid shape of tensor {} has another rank than it", tensor);
  Shape extents = emitter_.scalars.integers(box.valid);
  for (std::size_t axis = 0; axis < extents.size(); ++axis)
    extents[axis] = std::clamp<std::int64_t>(extents[axis], 0, box.shape[axis] < 0 ? INT64_MAX : box.shape[axis]);
  return extents;
}

Shape VendorMemory::valid(model::Magic tensor) {
  if (std::optional<Shape> extents = declared_valid(tensor)) return std::move(*extents);
  const Shape& shape = function.tensor(tensor).shape;
  return is_static(shape) ? shape : emitter_.shape(memory(tensor));
}

ir::Value VendorMemory::read(model::Magic tensor) {
  if (is_memory(tensor)) return emitter_.box(memory(tensor), offset(tensor), valid(tensor));
  const auto found = values_.find(tensor);
  return found != values_.end() ? found->second : emitter_.garbage(dtype_of(function.raw_of(tensor)), valid(tensor));
}

ir::Value VendorMemory::read(model::Magic tensor, const Shape& offsets, const Shape& extents, const Shape& raw_shape) {
  if (is_memory(tensor)) return emitter_.box(memory(tensor, raw_shape), offsets, extents);
  Shape within = offset(tensor);
  if (within.size() != offsets.size()) refuse("its offset has another rank than its input");
  std::ranges::transform(offsets, within, within.begin(), [](std::uint64_t a, std::uint64_t b) { return a - b; });
  return emitter_.box(read(tensor), within, extents);
}

void VendorMemory::write(model::Magic tensor, ir::Value value) {
  if (is_memory(tensor)) return emitter_.put(memory(tensor), value, offset(tensor));
  values_[tensor] = value;
}

}  // namespace tileprobe::graphs::reading
