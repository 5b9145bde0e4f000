// Makes the context of a call, and watches its tiling function.
#pragma once

#include "tileprobe/operator/builder.h"
#include "tileprobe/operator/service.h"

namespace tileprobe::op {

template <typename Items, typename Write>
std::string json_list(const Items& items, Write write) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + write(item);
  return "[" + text + "]";
}

inline std::string json_of(int64_t number) { return std::to_string(number); }

inline std::string json_of(float number) {
  char text[32];
  snprintf(text, sizeof text, "%.9e", number);
  return number != number ? "NaN" : number - number == 0 ? text : number > 0 ? "Infinity" : "-Infinity";
}

inline std::string json_of(const std::string& words) {
  std::string text = "\"";
  for (const unsigned char letter : words) {
    char escaped[8];
    snprintf(escaped, sizeof escaped, letter < ' ' || letter == '"' || letter == '\\' ? "\\u%04x" : "%c", letter);
    text += escaped;
  }
  return text + "\"";
}

template <typename T>
std::string json_of(const std::vector<T>& items) {
  return json_list(items, [](const T& item) { return json_of(item); });
}

inline std::string json_of(const AttributeValue& value) {
  switch (value.kind) {
    case AttributeKind::boolean:
    case AttributeKind::integer:
      return json_of(value.integers[0]);
    case AttributeKind::real:
      return json_of(value.reals[0]);
    case AttributeKind::text:
      return json_of(value.text);
    case AttributeKind::reals:
      return json_of(value.reals);
    default:
      return json_of(value.integers);
  }
}

inline std::vector<int64_t> dims_of(const gert::Shape& shape) { return {&shape[0], &shape[0] + shape.GetDimNum()}; }

inline std::string json_of(const Tensors& tensors) {
  return json_list(tensors.groups, [&](const gert::AnchorInstanceInfo& group) {
    std::vector<const gert::Tensor*> members;
    while (const gert::Tensor* next = tensors.at(&group - tensors.groups.data(), members.size()))
      members.push_back(next);
    return json_list(members, [](const gert::Tensor* tensor) {
      return "[" + json_of(name_of(tensor->GetDataType())) + ", " + json_of(name_of(tensor->GetStorageFormat())) +
             ", " + json_of(dims_of(tensor->GetStorageShape())) + ", " +
             (tensor->GetAddr() != nullptr ? "true]" : "false]");
    });
  });
}

/// A test may describe a larger chip than the one on which its kernel then runs.
inline void fit_to_chip(fe::PlatFormInfos& platform) {
  for (const auto& [section, key] : {std::pair{"AICoreSpec", "ub_size"},
                                     {"SoCInfo", "ai_core_cnt"},
                                     {"SoCInfo", "cube_core_cnt"},
                                     {"SoCInfo", "vector_core_cnt"}}) {
    const uint64_t real = fe::PlatFormInfos().number(section, key);
    if (platform.number(section, key) <= real) continue;
    platform.SetPlatformRes(section, std::map<std::string, std::string>{{key, std::to_string(real)}});
    request("assume", "the test describes a larger chip, so its tiling function was told of the simulated one");
  }
  if (platform.GetCoreNum() > fe::PlatFormInfos().GetCoreNum()) platform.SetCoreNum(fe::PlatFormInfos().GetCoreNum());
}

ge::graphStatus run_tiling(TilingFunction function, gert::TilingContext* context) {
  const Call& call = context->tileprobe_call();
  if (call.platform != nullptr) fit_to_chip(*call.platform);
  const std::string attributes = "[" + call.attributes_as_json + "]";
  request("tiling", call.type.c_str(), json_of(call.inputs).c_str(), json_of(call.outputs).c_str(), attributes.c_str());
  return function(context);
}

void* OwnedCall::keep(std::unique_ptr<uint8_t[]> memory) { return memories.emplace_back(std::move(memory)).get(); }

template <typename T, typename Items>
gert::ContinuousVector* keep_list(OwnedCall& call, const Items& items) {
  auto* list = static_cast<gert::ContinuousVector*>(call.keep(gert::ContinuousVector::Create<T>(items.size())));
  list->SetSize(items.size());
  std::copy(items.begin(), items.end(), static_cast<T*>(list->MutableData()));
  return list;
}

void OwnedCall::add_attribute(const AttributeValue& value) {
  using Kind = AttributeKind;
  const Kind kind = value.kind;
  const gert::ContinuousVector* list = kind == Kind::text ? keep_list<char>(*this, value.text + '\0')
                                       : kind == Kind::real || kind == Kind::reals
                                           ? keep_list<float>(*this, value.reals)
                                       : kind == Kind::booleans ? keep_list<bool>(*this, value.integers)
                                                                : keep_list<int64_t>(*this, value.integers);
  attributes.values.push_back(kind < Kind::booleans ? list->GetData() : list);
  attributes_as_json += (attributes_as_json.empty() ? "" : ", ") + json_of(value);
}

void OwnedCall::add_attribute(const std::vector<std::vector<int64_t>>& lists) {
  std::vector<const gert::ContinuousVector*> members;
  for (const std::vector<int64_t>& list : lists) members.push_back(keep_list<int64_t>(*this, list));
  attributes.values.push_back(keep_list<const gert::ContinuousVector*>(*this, members));
  attributes_as_json += (attributes_as_json.empty() ? "" : ", ") + json_of(lists);
}

void group_by(Tensors& tensors, const std::vector<uint32_t>& counts) {
  tensors.groups.clear();
  size_t start = 0;
  for (const uint32_t count : counts) {
    tensors.groups.push_back({start, count});
    start += count;
  }
}

}  // namespace tileprobe::op

namespace gert {

using tileprobe::op::AttributeKind;

OpTilingContextBuilder::OpTilingContextBuilder() : call_(std::make_shared<tileprobe::op::OwnedCall>()) {}
OpTilingContextBuilder::~OpTilingContextBuilder() = default;

#define TILEPROBE_STEP(signature, ...)                        \
  OpTilingContextBuilder& OpTilingContextBuilder::signature { \
    __VA_ARGS__;                                              \
    return *this;                                             \
  }
TILEPROBE_STEP(OpType(const ge::AscendString& type), call_->type = type.GetString())
TILEPROBE_STEP(OpName(const ge::AscendString& name), call_->name = name.GetString())
TILEPROBE_STEP(IONum(size_t inputs, size_t outputs),
               IOInstanceNum(std::vector<uint32_t>(inputs, 1), std::vector<uint32_t>(outputs, 1)))
TILEPROBE_STEP(IOInstanceNum(const std::vector<uint32_t>& inputs, const std::vector<uint32_t>& outputs),
               group_by(call_->inputs, inputs), group_by(call_->outputs, outputs))
TILEPROBE_STEP(InputTensors(const std::vector<Tensor*>& tensors), call_->inputs.all = tensors)
TILEPROBE_STEP(OutputTensors(const std::vector<Tensor*>& tensors), call_->outputs.all = tensors)
TILEPROBE_STEP(AppendAttr(bool value), call_->add_attribute({AttributeKind::boolean, {value}}))
TILEPROBE_STEP(AppendAttr(int64_t value), call_->add_attribute({AttributeKind::integer, {value}}))
TILEPROBE_STEP(AppendAttr(float value), call_->add_attribute({AttributeKind::real, {}, {value}}))
TILEPROBE_STEP(AppendAttr(const ge::AscendString& value),
               call_->add_attribute({AttributeKind::text, {}, {}, value.GetString()}))
TILEPROBE_STEP(AppendAttr(const std::vector<bool>& values),
               call_->add_attribute({AttributeKind::booleans, {values.begin(), values.end()}}))
TILEPROBE_STEP(AppendAttr(const std::vector<int64_t>& values), call_->add_attribute({AttributeKind::integers, values}))
TILEPROBE_STEP(AppendAttr(const std::vector<float>& values), call_->add_attribute({AttributeKind::reals, {}, values}))
TILEPROBE_STEP(AppendAttr(const std::vector<ge::AscendString>&),
               tileprobe::op::request("unsupported", "an attribute that is a list of strings"))
TILEPROBE_STEP(AppendAttr(const std::vector<std::vector<int64_t>>& values), call_->add_attribute(values))
TILEPROBE_STEP(CompileInfo(const void* info), call_->compile_info = const_cast<void*>(info))
TILEPROBE_STEP(PlatformInfo(const void* platform),
               call_->platform = static_cast<fe::PlatFormInfos*>(const_cast<void*>(platform)))
TILEPROBE_STEP(Deterministic(int32_t level), call_->deterministic = level)
TILEPROBE_STEP(TilingData(const gert::TilingData* data), call_->tiling_data = const_cast<gert::TilingData*>(data))
TILEPROBE_STEP(TilingDataSize(size_t bytes),
               TilingData(static_cast<gert::TilingData*>(call_->keep(gert::TilingData::CreateCap(bytes)))))
TILEPROBE_STEP(Workspace(const ContinuousVector* sizes), call_->workspaces = const_cast<ContinuousVector*>(sizes))
#undef TILEPROBE_STEP

}  // namespace gert
