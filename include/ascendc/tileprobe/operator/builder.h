// How a unit test makes the context for a tiling function. The longer members are defined in runtime.cpp.
#pragma once

#include "register/op_def_registry.h"

namespace tileprobe::op {

/// A call, with all that its contexts point to.
struct OwnedCall : Call {
  void add_attribute(const AttributeValue& value);
  void add_attribute(const std::vector<std::vector<int64_t>>& lists);
  void* keep(std::unique_ptr<uint8_t[]> memory);

  std::vector<std::unique_ptr<uint8_t[]>> memories;
  gert::TilingContext context{this};
};

void group_by(Tensors& tensors, const std::vector<uint32_t>& counts);

}  // namespace tileprobe::op

namespace gert {

template <typename Context>
class ContextHolder {
 public:
  ContextHolder() = default;
  explicit ContextHolder(std::shared_ptr<tileprobe::op::OwnedCall> call) : call_(call) {}
  Context* GetContext() { return call_ ? &call_->context : nullptr; }

 private:
  std::shared_ptr<tileprobe::op::OwnedCall> call_;
};

class OpTilingContextBuilder {
  using Builder = OpTilingContextBuilder;

 public:
  OpTilingContextBuilder();
  virtual ~OpTilingContextBuilder();

  Builder& OpType(const ge::AscendString& type);
  Builder& OpName(const ge::AscendString& name);
  Builder& IONum(size_t inputs, size_t outputs);
  Builder& IOInstanceNum(const std::vector<uint32_t>& inputs, const std::vector<uint32_t>& outputs);
  Builder& InputTensors(const std::vector<Tensor*>& tensors);
  Builder& OutputTensors(const std::vector<Tensor*>& tensors);
  Builder& AppendAttr(bool value);
  Builder& AppendAttr(int64_t value);
  Builder& AppendAttr(float value);
  Builder& AppendAttr(const ge::AscendString& value);
  Builder& AppendAttr(const std::vector<bool>& values);
  Builder& AppendAttr(const std::vector<int64_t>& values);
  Builder& AppendAttr(const std::vector<float>& values);
  Builder& AppendAttr(const std::vector<ge::AscendString>& values);
  Builder& AppendAttr(const std::vector<std::vector<int64_t>>& values);
  Builder& CompileInfo(const void* info);
  Builder& PlatformInfo(const void* platform);
  Builder& Deterministic(int32_t level);
  Builder& DeterministicLevel(int32_t level) { return Deterministic(level); }
  Builder& TilingData(const gert::TilingData* data);
  Builder& TilingDataSize(size_t bytes);
  Builder& Workspace(const ContinuousVector* sizes);
  ContextHolder<TilingContext> Build() { return ContextHolder<TilingContext>(call_); }

 private:
  std::shared_ptr<tileprobe::op::OwnedCall> call_;
};

}  // namespace gert
