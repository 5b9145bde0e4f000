// What an operator's host functions are told about one call of it.
#pragma once

#include "exe_graph/runtime/runtime_attrs.h"
#include "tileprobe/platform.h"

namespace gert {

/// Which tensors stand for one declared input or output: none for an optional one that is absent, many for a list.
struct AnchorInstanceInfo {
  size_t GetInstanceStart() const { return start; }
  size_t GetInstanceNum() const { return count; }

  size_t start;
  size_t count;
};

}  // namespace gert

namespace tileprobe::op {

/// The inputs of a call, or its outputs.
struct Tensors {
  gert::Tensor* at(size_t index) const { return index < all.size() ? all[index] : nullptr; }
  const gert::AnchorInstanceInfo* group(size_t index) const { return index < groups.size() ? &groups[index] : nullptr; }

  gert::Tensor* at(size_t declared, size_t member) const {
    const gert::AnchorInstanceInfo* found = group(declared);
    return found != nullptr && member < found->count ? at(found->start + member) : nullptr;
  }

  std::vector<gert::Tensor*> all;
  std::vector<gert::AnchorInstanceInfo> groups;
};

/// One call, with what its tiling function decides. Every kind of context is a view of this.
struct Call {
  std::string type;
  std::string name;
  Tensors inputs;
  Tensors outputs;
  gert::RuntimeAttrs attributes;
  std::string attributes_as_json;
  fe::PlatFormInfos* platform = nullptr;
  void* compile_info = nullptr;
  int32_t deterministic = 0;

  gert::TilingData* tiling_data = nullptr;
  gert::ContinuousVector* workspaces = nullptr;
  uint64_t tiling_key = 0;
  uint32_t blocks = 0;
  uint32_t aicpu_blocks = 0;
  uint32_t schedule_mode = 0;
  uint32_t local_memory = 0;
  int32_t condition = 0;
  bool needs_atomic = false;
};

template <typename T>
ge::graphStatus decide(T& choice, T value) {
  choice = value;
  return ge::GRAPH_SUCCESS;
}

inline const gert::StorageShape* shapes_of(const gert::Tensor* tensor) {
  return tensor ? &tensor->GetShape() : nullptr;
}
inline gert::Shape* shape_of(gert::Tensor* tensor) { return tensor ? &tensor->MutableOriginShape() : nullptr; }
inline ge::DataType type_of(const gert::Tensor* tensor) { return tensor ? tensor->GetDataType() : ge::DT_UNDEFINED; }

}  // namespace tileprobe::op

/// The four ways to name an input, each giving `view` of its tensor.
#define TILEPROBE_INPUT_GETTERS(Result, What, view)                                                    \
  Result GetInput##What(size_t index) const { return view(call_->inputs.at(index)); }                  \
  Result GetRequiredInput##What(size_t declared) const { return view(call_->inputs.at(declared, 0)); } \
  Result GetOptionalInput##What(size_t declared) const { return view(call_->inputs.at(declared, 0)); } \
  Result GetDynamicInput##What(size_t declared, size_t member) const {                                 \
    return view(call_->inputs.at(declared, member));                                                   \
  }

namespace gert {

class ComputeNodeInfo {
 public:
  explicit ComputeNodeInfo(tileprobe::op::Call* call) : call_(call) {}

  const char* GetNodeType() const { return call_->type.c_str(); }
  const char* GetNodeName() const { return call_->name.c_str(); }
  const RuntimeAttrs* GetAttrs() const { return &call_->attributes; }
  size_t GetInputsNum() const { return call_->inputs.all.size(); }
  size_t GetOutputsNum() const { return call_->outputs.all.size(); }
  size_t GetIrInputsNum() const { return call_->inputs.groups.size(); }
  size_t GetIrOutputsNum() const { return call_->outputs.groups.size(); }
  const AnchorInstanceInfo* GetInputInstanceInfo(size_t declared) const { return call_->inputs.group(declared); }
  const AnchorInstanceInfo* GetOutputInstanceInfo(size_t declared) const { return call_->outputs.group(declared); }
  const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const { return call_->inputs.at(index); }
  const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const { return call_->outputs.at(index); }

  tileprobe::op::Call& tileprobe_call() const { return *call_; }

 protected:
  tileprobe::op::Call* call_;
};

class ExtendedKernelContext : public ComputeNodeInfo {
 public:
  using ComputeNodeInfo::ComputeNodeInfo;

  TILEPROBE_INPUT_GETTERS(const CompileTimeTensorDesc*, Desc, )
  TILEPROBE_INPUT_GETTERS(const Tensor*, Tensor, )
  const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return GetOutputTdInfo(index); }
  const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t declared) const { return GetInputInstanceInfo(declared); }
  const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t declared) const { return GetOutputInstanceInfo(declared); }
  size_t GetComputeNodeInputNum() const { return GetInputsNum(); }
  size_t GetComputeNodeOutputNum() const { return GetOutputsNum(); }
  const ComputeNodeInfo* GetComputeNodeInfo() const { return this; }
};

class TilingContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  TILEPROBE_INPUT_GETTERS(const StorageShape*, Shape, tileprobe::op::shapes_of)
  const StorageShape* GetOutputShape(size_t index) const { return tileprobe::op::shapes_of(call_->outputs.at(index)); }
  bool InputIsView(size_t /*index*/) const { return false; }
  bool OutputIsView(size_t /*index*/) const { return false; }

  template <typename T = void>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(call_->compile_info);
  }
  fe::PlatFormInfos* GetPlatformInfo() const { return call_->platform; }
  int32_t GetDeterministic() const { return call_->deterministic; }
  int32_t GetDeterministicLevel() const { return call_->deterministic; }

  ge::graphStatus SetTilingKey(uint64_t key) { return tileprobe::op::decide(call_->tiling_key, key); }
  ge::graphStatus SetBlockDim(uint32_t blocks) { return tileprobe::op::decide(call_->blocks, blocks); }
  ge::graphStatus SetSimdNumBlocks(uint32_t blocks) { return SetBlockDim(blocks); }
  ge::graphStatus SetAicpuBlockDim(uint32_t blocks) { return tileprobe::op::decide(call_->aicpu_blocks, blocks); }
  ge::graphStatus SetScheduleMode(uint32_t mode) { return tileprobe::op::decide(call_->schedule_mode, mode); }
  ge::graphStatus SetLocalMemorySize(uint32_t bytes) { return tileprobe::op::decide(call_->local_memory, bytes); }
  ge::graphStatus SetDynUBufSize(uint32_t bytes) { return SetLocalMemorySize(bytes); }
  ge::graphStatus SetTilingCond(int32_t condition) { return tileprobe::op::decide(call_->condition, condition); }
  ge::graphStatus SetNeedAtomic(bool needed) { return tileprobe::op::decide(call_->needs_atomic, needed); }
  uint64_t GetTilingKey() const { return call_->tiling_key; }
  uint32_t GetBlockDim() const { return call_->blocks; }
  uint32_t GetSimdNumBlocks() const { return call_->blocks; }
  uint32_t GetAicpuBlockDim() const { return call_->aicpu_blocks; }
  uint32_t GetScheduleMode() const { return call_->schedule_mode; }
  uint32_t GetLocalMemorySize() const { return call_->local_memory; }
  int32_t GetTilingCond() const { return call_->condition; }
  bool NeedAtomic() const { return call_->needs_atomic; }

  TilingData* GetRawTilingData() const { return call_->tiling_data; }

  template <typename T>
  T* GetTilingData() {
    TilingData* data = GetRawTilingData();
    if (data == nullptr || data->GetCapacity() < sizeof(T)) return nullptr;
    data->SetDataSize(sizeof(T));
    return static_cast<T*>(data->GetData());
  }

  size_t* GetWorkspaceSizes(size_t count) {
    ContinuousVector* sizes = call_->workspaces;
    if (sizes == nullptr || sizes->SetSize(count) != ge::GRAPH_SUCCESS) return nullptr;
    return static_cast<size_t*>(sizes->MutableData());
  }
  size_t GetWorkspaceNum() const { return call_->workspaces != nullptr ? call_->workspaces->GetSize() : 0; }
};

class TilingParseContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  const char* GetCompiledJson() const { return "{}"; }
  fe::PlatFormInfos* GetPlatformInfo() const { return call_->platform; }

  template <typename T>
  T* GetCompiledInfo() {
    return static_cast<T*>(call_->compile_info);
  }
};

class InferShapeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  TILEPROBE_INPUT_GETTERS(const Shape*, Shape, tileprobe::op::shape_of)
  Shape* GetOutputShape(size_t index) { return tileprobe::op::shape_of(call_->outputs.at(index)); }
};

class InferDataTypeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  TILEPROBE_INPUT_GETTERS(ge::DataType, DataType, tileprobe::op::type_of)
  ge::DataType GetOutputDataType(size_t index) const { return tileprobe::op::type_of(call_->outputs.at(index)); }

  ge::graphStatus SetOutputDataType(size_t index, ge::DataType type) {
    Tensor* output = call_->outputs.at(index);
    if (output != nullptr) output->SetDataType(type);
    return output != nullptr ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
  }
};

/// Only the graph compiler infers ranges. Functions that do compile, and are never called.
class InferShapeRangeContext : public ExtendedKernelContext {
 public:
  TILEPROBE_INPUT_GETTERS(const Range<Shape>*, ShapeRange, no_range)
  TILEPROBE_INPUT_GETTERS(const TensorRange*, TensorRange, no_range)
  Range<Shape>* GetOutputShapeRange(size_t /*index*/) { return nullptr; }

 private:
  static std::nullptr_t no_range(const Tensor*) { return nullptr; }
};

}  // namespace gert

#undef TILEPROBE_INPUT_GETTERS
