// An operator's prototype: its parameters, their types, and its attributes.
#pragma once

#include "graph/tensor.h"
#include "register/op_impl_registry.h"

namespace ge {
class Operator;
}

namespace tileprobe::op {

enum class AttributeKind { boolean, integer, real, text, booleans, integers, reals, integer_lists };

/// Of any kind. A single value is a list of one.
struct AttributeValue {
  AttributeKind kind = AttributeKind::integer;
  std::vector<int64_t> integers{};  ///< Booleans too.
  std::vector<float> reals{};
  std::string text{};
};

}  // namespace tileprobe::op

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };
enum class FormatCheckOption { DEFAULT, STRICT };
enum class ScalarType { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
  template <typename T>
  ScalarVar(ScalarType /*type*/, T value) : value(static_cast<double>(value)) {}
  double value;
};

class OpParamDef {
 public:
  enum class Form { tensor, scalar, scalar_list, array };

  explicit OpParamDef(const char* name) : name(name) {}

  OpParamDef& ParamType(Option value) { return set(option, value); }
  OpParamDef& DataType(const std::vector<ge::DataType>& values) { return set(types, values); }
  OpParamDef& DataTypeList(const std::vector<ge::DataType>& values) { return DataType(values).set(any_type, true); }
  OpParamDef& Format(const std::vector<ge::Format>& values) { return set(formats, values); }
  OpParamDef& FormatList(const std::vector<ge::Format>& values) { return Format(values); }
  OpParamDef& Scalar() { return set(form, Form::scalar); }
  OpParamDef& ScalarList() { return set(form, Form::scalar_list); }
  OpParamDef& ValueDepend(Option, DependScope = DependScope::ALL) {
    return set(is_read_on_host, true).set(form, form == Form::tensor ? Form::array : form);
  }
  OpParamDef& To(ge::DataType type) { return set(converted_type, type); }
  OpParamDef& To(const char* parameter) { return set(type_like, std::string(parameter)); }
  OpParamDef& Follow(const char* parameter, FollowType what = FollowType::ALL) {
    if (what == FollowType::ALL || what == FollowType::SHAPE) shape_like = parameter;
    return what == FollowType::ALL || what == FollowType::DTYPE ? To(parameter) : *this;
  }
  OpParamDef& InitValue(uint64_t value) { return InitValue(ScalarVar(ScalarType::UINT64, value)); }
  OpParamDef& InitValue(const ScalarVar& value) { return set(has_initial, true).set(initial, value.value); }
  OpParamDef& InitValue(const std::vector<ScalarVar>& values) { return InitValue(values.at(0)); }

  OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>&) { return *this; }
  OpParamDef& DataTypeForBinQuery(const std::vector<ge::DataType>&) { return *this; }
  OpParamDef& FormatForBinQuery(const std::vector<ge::Format>&) { return *this; }
  TILEPROBE_IGNORED(OpParamDef, AutoContiguous)
  TILEPROBE_IGNORED(OpParamDef, IgnoreContiguous)
  TILEPROBE_IGNORED(OpParamDef, OutputShapeDependOnCompute)
  TILEPROBE_IGNORED(OpParamDef, Version)
  TILEPROBE_IGNORED(OpParamDef, Comment)

  std::string name;
  Option option = REQUIRED;
  Form form = Form::tensor;
  std::vector<ge::DataType> types;  ///< One for each combination, unless `any_type`.
  bool any_type = false;
  std::vector<ge::Format> formats;
  std::string type_like;
  std::string shape_like;
  ge::DataType converted_type = ge::DT_UNDEFINED;
  bool is_read_on_host = false;
  bool has_initial = false;
  double initial = 0;

 private:
  template <typename T>
  OpParamDef& set(T& field, const T& value) {
    field = value;
    return *this;
  }
};

class OpAttrDef {
  using Kind = tileprobe::op::AttributeKind;

 public:
  explicit OpAttrDef(const char* name) : name(name) {}

  OpAttrDef& AttrType(Option option) {
    is_required = option == REQUIRED;
    return *this;
  }
  OpAttrDef& Bool(bool usual = false) { return set({Kind::boolean, {usual}}); }
  OpAttrDef& Int(int64_t usual = 0) { return set({Kind::integer, {usual}}); }
  OpAttrDef& Float(float usual = 0) { return set({Kind::real, {}, {usual}}); }
  OpAttrDef& String(const char* usual = "") { return set({Kind::text, {}, {}, usual}); }
  OpAttrDef& ListInt(const std::vector<int64_t>& usual = {}) { return set({Kind::integers, usual}); }
  OpAttrDef& ListFloat(const std::vector<float>& usual = {}) { return set({Kind::reals, {}, usual}); }
  OpAttrDef& ListListInt(const std::vector<std::vector<int64_t>>& = {}) { return set({Kind::integer_lists}); }
  OpAttrDef& ListBool(std::initializer_list<bool> usual = {}) {
    set({Kind::booleans});
    for (const bool item : usual) value.integers.push_back(item);
    return *this;
  }
  TILEPROBE_IGNORED(OpAttrDef, Version)
  TILEPROBE_IGNORED(OpAttrDef, Comment)

  std::string name;
  bool is_required = true;
  tileprobe::op::AttributeValue value;

 private:
  OpAttrDef& set(const tileprobe::op::AttributeValue& usual) {
    value = usual;
    return *this;
  }
};

}  // namespace ops

namespace tileprobe::op {

/// Definitions last as long as the program, and their users hold references, so entries are never moved or freed.
template <typename Entry>
Entry& entry_named(std::vector<Entry*>& entries, const char* name) {
  for (Entry* entry : entries) {
    if (entry->name == name) return *entry;
  }
  entries.push_back(new Entry(name));
  return *entries.back();
}

struct Parameters {
  ops::OpParamDef& Input(const char* name) { return entry_named(inputs, name); }
  ops::OpParamDef& Output(const char* name) { return entry_named(outputs, name); }

  std::vector<ops::OpParamDef*> inputs;
  std::vector<ops::OpParamDef*> outputs;
};

}  // namespace tileprobe::op

namespace ops {

/// What differs for one chip.
class OpAICoreConfig : public tileprobe::op::Parameters {
 public:
  OpAICoreConfig(const char* /*soc*/ = "") {}

  TILEPROBE_IGNORED(OpAICoreConfig, ExtendCfgInfo)
  TILEPROBE_IGNORED(OpAICoreConfig, DynamicCompileStaticFlag)
  TILEPROBE_IGNORED(OpAICoreConfig, DynamicFormatFlag)
  TILEPROBE_IGNORED(OpAICoreConfig, DynamicRankSupportFlag)
  TILEPROBE_IGNORED(OpAICoreConfig, DynamicShapeSupportFlag)
  TILEPROBE_IGNORED(OpAICoreConfig, NeedCheckSupportFlag)
  TILEPROBE_IGNORED(OpAICoreConfig, PrecisionReduceFlag)
};

class OpAICoreDef {
 public:
  explicit OpAICoreDef(const char* type) : functions(type) {}

  OpAICoreDef& SetTiling(tileprobe::op::TilingFunction function) {
    functions.Tiling(function);
    return *this;
  }

  OpAICoreDef& AddConfig(const char* soc, const OpAICoreConfig& given = {}) {
    const bool is_a2 = strcasecmp(soc, "ascend910b") == 0;
    if (is_a2 || (!is_simulated && strcasecmp(soc, "ascend910_93") == 0)) {
      config = given;
      is_simulated = true;
    }
    chips += (chips.empty() ? "" : ", ") + std::string(soc);
    return *this;
  }
  TILEPROBE_IGNORED(OpAICoreDef, SetCheckSupport)
  TILEPROBE_IGNORED(OpAICoreDef, SetOpSelectFormat)
  TILEPROBE_IGNORED(OpAICoreDef, SetOpSupportInfo)
  TILEPROBE_IGNORED(OpAICoreDef, SetOpSpecInfo)
  TILEPROBE_IGNORED(OpAICoreDef, SetParamGeneralize)
  TILEPROBE_IGNORED(OpAICoreDef, LaunchWithZeroEleOutputTensors)

  gert::OpImplRegisterV2 functions;
  OpAICoreConfig config;  ///< Of the simulated chip.
  bool is_simulated = false;
  std::string chips;
};

class OpDef : public tileprobe::op::Parameters {
 public:
  explicit OpDef(const char* type) : tileprobe_type(type), tileprobe_core(type) {}

  OpAttrDef& Attr(const char* name) { return tileprobe::op::entry_named(tileprobe_attributes, name); }
  OpAICoreDef& AICore() { return tileprobe_core; }

  OpDef& SetInferShape(ge::graphStatus (*function)(gert::InferShapeContext*)) {
    tileprobe_core.functions.InferShape(function);
    return *this;
  }
  OpDef& SetInferDataType(ge::graphStatus (*function)(gert::InferDataTypeContext*)) {
    tileprobe_core.functions.InferDataType(function);
    return *this;
  }
  TILEPROBE_IGNORED(OpDef, SetInferShapeRange)
  TILEPROBE_IGNORED(OpDef, Comment)
  TILEPROBE_IGNORED(OpDef, EnableFallBack)
  TILEPROBE_IGNORED(OpDef, FormatMatchMode)

  const char* tileprobe_type;
  OpAICoreDef tileprobe_core;
  std::vector<OpAttrDef*> tileprobe_attributes;
};

}  // namespace ops

namespace tileprobe::op {

struct Definition {
  explicit Definition(ops::OpDef* op) : op(op), next(last) { last = this; }

  static inline const Definition* last = nullptr;
  ops::OpDef* op;
  const Definition* next;
};

}  // namespace tileprobe::op

#define OP_ADD(Type, ...) static const ::tileprobe::op::Definition tileprobe_definition_##Type(new Type(#Type))
