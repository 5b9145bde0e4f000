// Where an operator registers its tiling function and its inference of shapes and types.
#pragma once

#include <map>
#include <set>
#include <unordered_set>

#include "tileprobe/operator/context.h"

namespace tileprobe::op {

using TilingFunction = ge::graphStatus (*)(gert::TilingContext*);

/// Tells the runner of the call, and then makes it. It is defined in runtime.cpp.
ge::graphStatus run_tiling(TilingFunction function, gert::TilingContext* context);

/// What a test takes for the tiling function.
struct WatchedTiling {
  ge::graphStatus operator()(gert::TilingContext* context) const { return run_tiling(function, context); }
  operator TilingFunction() const { return function; }

  TilingFunction function = nullptr;
};

struct Functions {
  /// Several registrations add to one entry.
  static Functions& of(const char* type) {
    if (Functions* known = find(type)) return *known;
    return *(last = new Functions{type, last});
  }

  static Functions* find(const char* type) {
    Functions* entry = last;
    while (entry != nullptr && entry->type != type) entry = entry->next;
    return entry;
  }

  static inline Functions* last = nullptr;
  std::string type;
  Functions* next;
  WatchedTiling tiling{};
  size_t max_tiling_data_size = 0;
  ge::graphStatus (*tiling_parse)(gert::TilingParseContext*) = nullptr;
  void* (*compile_info_creator)() = nullptr;
  ge::graphStatus (*infer_shape)(gert::InferShapeContext*) = nullptr;
  ge::graphStatus (*infer_datatype)(gert::InferDataTypeContext*) = nullptr;
  uint64_t value_inputs = 0;  ///< A bit for each input whose values the host functions read.
};

}  // namespace tileprobe::op

/// Settings that mean nothing to a single call on the simulator.
#define TILEPROBE_IGNORED(Class, name) \
  template <typename... Arguments>     \
  Class& name(const Arguments&...) {   \
    return *this;                      \
  }
#define TILEPROBE_IGNORED_LIST(Class, name, Item)            \
  Class& name(std::initializer_list<Item>) { return *this; } \
  TILEPROBE_IGNORED(Class, name)

namespace gert {

enum class TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
 public:
  using TilingKernelFunc = tileprobe::op::TilingFunction;

  explicit OpImplRegisterV2(const char* type) : functions_(&tileprobe::op::Functions::of(type)) {}

  OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t most_bytes = 0) {
    functions_->tiling.function = function;
    functions_->max_tiling_data_size = most_bytes;
    return *this;
  }

  template <typename CompileInfo>
  OpImplRegisterV2& TilingParse(ge::graphStatus (*function)(TilingParseContext*)) {
    functions_->tiling_parse = function;
    functions_->compile_info_creator = []() -> void* { return new CompileInfo(); };
    return *this;
  }

  OpImplRegisterV2& InferShape(ge::graphStatus (*function)(InferShapeContext*)) {
    functions_->infer_shape = function;
    return *this;
  }

  OpImplRegisterV2& InferDataType(ge::graphStatus (*function)(InferDataTypeContext*)) {
    functions_->infer_datatype = function;
    return *this;
  }

  OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs) {
    for (const int32_t input : inputs) functions_->value_inputs |= uint64_t{1} << input % 64;
    return *this;
  }

  OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                               std::initializer_list<TilingPlacement> = {}) {
    return InputsDataDependency(inputs);
  }

  TILEPROBE_IGNORED(OpImplRegisterV2, InferShapeRange)
  TILEPROBE_IGNORED(OpImplRegisterV2, InferOutDataTypeSameWithFirstInput)
  TILEPROBE_IGNORED(OpImplRegisterV2, GenSimplifiedKey)
  TILEPROBE_IGNORED(OpImplRegisterV2, PrivateAttr)
  TILEPROBE_IGNORED_LIST(OpImplRegisterV2, HostInputs, int32_t)
  TILEPROBE_IGNORED_LIST(OpImplRegisterV2, NullableOutputs, int32_t)
  TILEPROBE_IGNORED_LIST(OpImplRegisterV2, OutputShapeDependOnCompute, int32_t)

 private:
  tileprobe::op::Functions* functions_;
};

/// The operator's own host code is linked with its test, so there is one registry and nothing to load.
struct OppSoDesc {
  OppSoDesc(const std::vector<ge::AscendString>& /*paths*/, const ge::AscendString& /*package*/) {}
};

struct OpImplSpaceRegistryV2 {
  const tileprobe::op::Functions* GetOpImpl(const char* type) const { return tileprobe::op::Functions::find(type); }
  ge::graphStatus AddSoToRegistry(const OppSoDesc&) { return ge::GRAPH_SUCCESS; }
};

struct DefaultOpImplSpaceRegistryV2 {
  static DefaultOpImplSpaceRegistryV2 GetInstance() { return {}; }
  template <typename Registry = OpImplSpaceRegistryV2>
  std::shared_ptr<Registry> GetSpaceRegistry() const {
    return std::make_shared<Registry>();
  }
  TILEPROBE_IGNORED(DefaultOpImplSpaceRegistryV2, SetSpaceRegistry)
};

}  // namespace gert

#define TILEPROBE_PASTE(a, b) a##b
#define TILEPROBE_UNIQUE(prefix, number) TILEPROBE_PASTE(prefix, number)
#define IMPL_OP(type) \
  static ::gert::OpImplRegisterV2 TILEPROBE_UNIQUE(tileprobe_functions_, __COUNTER__) = ::gert::OpImplRegisterV2(#type)
#define IMPL_OP_OPTILING IMPL_OP
#define IMPL_OP_INFERSHAPE IMPL_OP
#define DEVICE_IMPL_OP_OPTILING IMPL_OP
