// One call of an operator: checks its arguments against the definition, runs the tiling function, and launches.
#pragma once

#include "acl/acl.h"
#include "tileprobe/launch.h"
#include "tileprobe/operator/aclnn.h"
#include "tileprobe/operator/runtime/arguments.h"
#include "tileprobe/operator/runtime/describe.h"

namespace tileprobe::op {

/// What was given for one input or output.
struct Operand {
  const ops::OpParamDef* declared;
  std::vector<aclTensor> tensors{};
  const Numbers* numbers = nullptr;  ///< Become the only tensor, once their type is known.
  std::string on_host{};
};

/// Device memory that a launch needs beside the caller's.
class Uploads {
 public:
  ~Uploads() {
    for (void* memory : memories_) aclrtFree(memory);
  }

  uint8_t* add(const void* data, size_t bytes) {
    constexpr size_t kBlock = 32;
    const size_t room = std::max(kBlock, (bytes + kBlock - 1) / kBlock * kBlock);
    void*& memory = memories_.emplace_back();
    aclrtMalloc(&memory, room, ACL_MEM_MALLOC_HUGE_FIRST);
    if (bytes > 0) aclrtMemcpy(memory, room, data, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    return static_cast<uint8_t*>(memory);
  }

  /// In the form that ListTensorDesc reads.
  uint8_t* add_list(const std::vector<aclTensor>& tensors) {
    size_t rank = 1;
    for (const aclTensor& tensor : tensors) rank = std::max(rank, tensor.description.GetStorageShape().GetDimNum());
    std::vector<uint64_t> words = {(1 + tensors.size() * (1 + rank)) * sizeof(uint64_t)};
    for (size_t index = 0; index < tensors.size(); ++index) {
      const std::vector<int64_t> dims = dims_of(tensors[index].description.GetStorageShape());
      words.push_back(index << 32 | rank);
      for (size_t axis = 0; axis < rank; ++axis) words.push_back(axis < dims.size() ? dims[axis] : 1);
    }
    for (const aclTensor& tensor : tensors) words.push_back(reinterpret_cast<uint64_t>(tensor.data));
    return add(words.data(), words.size() * sizeof(uint64_t));
  }

 private:
  std::vector<void*> memories_;
};

}  // namespace tileprobe::op

struct aclOpExecutor : tileprobe::op::OwnedCall {
  using Operand = tileprobe::op::Operand;

  explicit aclOpExecutor(const ops::OpDef& op) : op(op), functions(tileprobe::op::Functions::of(op.tileprobe_type)) {
    name = type = op.tileprobe_type;
    platform = &chip;
  }

  aclnnStatus fail(aclnnStatus code, const std::string& why) {
    if (status != ACLNN_SUCCESS) return status;
    tileprobe::op::request("refused", type.c_str(), why.c_str());
    return status = code;
  }

  Operand& next(bool is_output) {
    std::vector<Operand>& operands = is_output ? results : arguments;
    operands.push_back({tileprobe::op::parameters_of(op, is_output).at(operands.size())});
    return operands.back();
  }

  /// The first combination of the definition's types that the given tensors have.
  bool choose_types() {
    size_t combinations = 1;
    for_each_operand([&](Operand& each) { combinations = std::max(combinations, each.declared->types.size()); });
    for (combination = 0; combination < combinations; ++combination) {
      bool fits = true;
      for_each_operand([&](Operand& each) {
        for (const aclTensor& tensor : each.tensors)
          fits &= each.numbers || allows(each, tensor.description.GetDataType());
      });
      if (fits) return true;
    }
    std::string given;
    for_each_operand([&](Operand& each) {
      if (each.tensors.empty()) return;
      given += (given.empty() ? "" : ", ") + each.declared->name + " " + name_of_type(each.tensors[0]);
    });
    fail(ACLNN_ERR_PARAM_INVALID, "its definition has no combination of types with " + given);
    return false;
  }

  ge::DataType type_for(const ops::OpParamDef& declared, ge::DataType given) const {
    if (declared.converted_type != ge::DT_UNDEFINED) return declared.converted_type;
    for (const Operand& other : arguments) {
      if (other.declared->name == declared.type_like && !other.tensors.empty())
        return other.tensors[0].description.GetDataType();
    }
    const auto& types = declared.types;
    if (types.empty() || (declared.any_type && std::count(types.begin(), types.end(), given) > 0)) return given;
    return types[declared.any_type ? 0 : std::min(combination, types.size() - 1)];
  }

  /// Fills in what the contexts show.
  void show_operands() {
    for (size_t index = 0; index < arguments.size(); ++index) {
      Operand& input = arguments[index];
      const bool is_read = input.declared->is_read_on_host || (functions.value_inputs >> index % 64 & 1) != 0;
      if (input.numbers != nullptr) {
        make_tensor(input);
      } else if (is_read && input.tensors.size() == 1) {
        fetch(input);
      }
    }
    for (const auto& [operands, shown] : {std::pair{&arguments, &inputs}, {&results, &outputs}}) {
      *shown = {};
      for (Operand& operand : *operands) {
        shown->groups.push_back({shown->all.size(), operand.tensors.size()});
        for (aclTensor& tensor : operand.tensors) shown->all.push_back(&tensor.description);
      }
    }
  }

  aclnnStatus tile() {
    for_each_operand([&](Operand& each) { check(each); });
    if (status != ACLNN_SUCCESS || !choose_types()) return status;
    if (functions.tiling.function == nullptr) return fail(ACLNN_ERR_INNER_TILING_ERROR, "it has no tiling function");
    show_operands();
    constexpr size_t kTilingBytes = 1 << 20, kWorkspaces = 16;
    tiling_data = static_cast<gert::TilingData*>(keep(gert::TilingData::CreateCap(kTilingBytes)));
    workspaces = static_cast<gert::ContinuousVector*>(keep(gert::ContinuousVector::Create<size_t>(kWorkspaces)));
    if (functions.tiling_parse != nullptr) {
      compile_info = functions.compile_info_creator();
      gert::TilingParseContext parse(this);
      if (functions.tiling_parse(&parse) != ge::GRAPH_SUCCESS)
        return fail(ACLNN_ERR_INNER_TILING_ERROR, "its TilingParse function fails");
    }
    if (functions.tiling(&context) != ge::GRAPH_SUCCESS)
      return fail(ACLNN_ERR_INNER_TILING_ERROR, "its tiling function rejects the arguments");
    if (tiling_key == UINT64_MAX)
      return fail(ACLNN_ERR_INNER_TILING_ERROR, "its tiling function finds no valid tiling key");
    return ACLNN_SUCCESS;
  }

  uint64_t workspace_bytes() const {
    const auto* sizes = static_cast<const size_t*>(workspaces->GetData());
    uint64_t total = 0;
    for (size_t index = 0; index < workspaces->GetSize(); ++index) total += sizes[index];
    return total;
  }

  void launch(void* workspace) {
    const auto is_empty = [](const gert::Tensor* tensor) { return tensor->GetShapeSize() == 0; };
    if (!outputs.all.empty() && std::all_of(outputs.all.begin(), outputs.all.end(), is_empty)) return;
    const tileprobe::op::KernelVariant kernel = tileprobe::op::kernel_variant(type.c_str(), tiling_key);
    tileprobe::op::Uploads uploads;
    std::vector<uint8_t*> addresses;
    for_each_operand([&](Operand& each) { addresses.push_back(place(each, uploads)); });
    addresses.push_back(static_cast<uint8_t*>(workspace));
    addresses.push_back(uploads.add(tiling_data->GetData(), tiling_data->GetDataSize()));
    tileprobe_configure_launch(blocks);
    kernel(addresses.data());
    tileprobe_finish_launch();
  }

  const ops::OpDef& op;
  const tileprobe::op::Functions& functions;
  fe::PlatFormInfos chip;
  std::vector<Operand> arguments;
  std::vector<Operand> results;
  size_t combination = 0;
  aclnnStatus status = ACLNN_SUCCESS;
  bool is_repeatable = false;
  bool has_run = false;

 private:
  template <typename Visit>
  void for_each_operand(Visit visit) {
    for (Operand& operand : arguments) visit(operand);
    for (Operand& operand : results) visit(operand);
  }

  static const char* name_of_type(const aclTensor& tensor) {
    return tileprobe::op::name_of(tensor.description.GetDataType());
  }

  bool allows(const Operand& operand, ge::DataType given) const { return type_for(*operand.declared, given) == given; }

  void check(const Operand& operand) {
    if (operand.tensors.empty() && operand.numbers == nullptr && operand.declared->option == ops::REQUIRED)
      fail(ACLNN_ERR_PARAM_NULLPTR, "`" + operand.declared->name + "` is required, and is null");
    for (const aclTensor& tensor : operand.tensors) {
      if (!tensor.is_contiguous) tileprobe::op::request("unsupported", "an aclTensor that is not contiguous");
    }
  }

  static void show_values(Operand& operand) {
    gert::Tensor& shown = operand.tensors[0].description;
    shown = {shown.GetShape(), shown.GetFormat(), gert::kOnHost, shown.GetDataType(), operand.on_host.data()};
  }

  void make_tensor(Operand& operand) const {
    const ge::DataType element = type_for(*operand.declared, operand.numbers->type);
    const auto count = static_cast<int64_t>(operand.numbers->values.size());
    operand.on_host = operand.numbers->bytes_as(element);
    operand.tensors = {{{{{count}, {count}}, {}, element}, nullptr, true}};
    show_values(operand);
  }

  static void fetch(Operand& operand) {
    const size_t bytes = operand.tensors[0].description.GetSize();
    operand.on_host.resize(bytes);
    aclrtSynchronizeDevice();
    aclrtMemcpy(operand.on_host.data(), bytes, operand.tensors[0].data, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
    show_values(operand);
  }

  static void initialise(const aclTensor& output, double value) {
    const tileprobe::op::Numbers number{ge::DT_DOUBLE, {tileprobe::op::number_of(value)}};
    const std::string element = number.bytes_as(output.description.GetDataType());
    std::string bytes;
    for (int64_t count = output.description.GetShapeSize(); count > 0; --count) bytes += element;
    aclrtMemcpy(output.data, bytes.size(), bytes.data(), bytes.size(), ACL_MEMCPY_HOST_TO_DEVICE);
  }

  static uint8_t* place(const Operand& operand, tileprobe::op::Uploads& uploads) {
    if (operand.tensors.empty()) return nullptr;
    if (operand.numbers != nullptr) return uploads.add(operand.on_host.data(), operand.on_host.size());
    for (const aclTensor& tensor : operand.tensors) {
      if (operand.declared->has_initial) initialise(tensor, operand.declared->initial);
    }
    if (operand.declared->option == ops::DYNAMIC) return uploads.add_list(operand.tensors);
    return static_cast<uint8_t*>(operand.tensors[0].data);
  }
};

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) {
  if (executor == nullptr) return ACLNN_ERR_PARAM_NULLPTR;
  executor->is_repeatable = true;
  return ACLNN_SUCCESS;
}

namespace tileprobe::op {

aclOpExecutor* begin_call(const char* op) {
  const Definition* definition = Definition::last;
  while (strcmp(definition->op->tileprobe_type, op) != 0) definition = definition->next;
  return new aclOpExecutor(*definition->op);
}

inline void give(Operand& operand, const aclTensor* tensor) {
  if (tensor != nullptr) operand.tensors = {*tensor};
}

inline void give(Operand& operand, const aclTensorList* list) {
  if (list != nullptr) operand.tensors = list->members;
}

void add_output(aclOpExecutor* call, const aclTensor* tensor) { give(call->next(true), tensor); }
void add_output(aclOpExecutor* call, const aclTensorList* list) { give(call->next(true), list); }
void add_input(aclOpExecutor* call, const aclTensor* tensor) { give(call->next(false), tensor); }
void add_input(aclOpExecutor* call, const aclTensorList* list) { give(call->next(false), list); }
void add_input(aclOpExecutor* call, const aclScalar* scalar) { call->next(false).numbers = scalar; }
void add_input(aclOpExecutor* call, const aclScalarList* list) { call->next(false).numbers = list; }
void add_input(aclOpExecutor* call, const aclIntArray* array) { call->next(false).numbers = array; }
void add_input(aclOpExecutor* call, const aclFloatArray* array) { call->next(false).numbers = array; }
void add_input(aclOpExecutor* call, const aclBoolArray* array) { call->next(false).numbers = array; }

/// Null stands for the definition's default.
inline void add_attribute_from(aclOpExecutor* call, const Numbers* numbers, const char* text = nullptr) {
  AttributeValue value = call->op.tileprobe_attributes.at(call->attributes.GetAttrNum())->value;
  if (text != nullptr) value.text = text;
  if (numbers != nullptr) {
    value = {value.kind};
    for (const Number& number : numbers->values) {
      value.integers.push_back(number.integer);
      value.reals.push_back(static_cast<float>(number.real));
    }
  }
  call->add_attribute(value);
}

template <typename T>
void add_single_attribute(aclOpExecutor* call, T value) {
  const Numbers numbers{ge::DT_UNDEFINED, {number_of(value)}};
  add_attribute_from(call, &numbers);
}

void add_attribute(aclOpExecutor* call, bool value) { add_single_attribute(call, value); }
void add_attribute(aclOpExecutor* call, int64_t value) { add_single_attribute(call, value); }
void add_attribute(aclOpExecutor* call, double value) { add_single_attribute(call, value); }
void add_attribute(aclOpExecutor* call, const char* text) { add_attribute_from(call, nullptr, text); }
void add_attribute(aclOpExecutor* call, const aclIntArray* array) { add_attribute_from(call, array); }
void add_attribute(aclOpExecutor* call, const aclFloatArray* array) { add_attribute_from(call, array); }
void add_attribute(aclOpExecutor* call, const aclBoolArray* array) { add_attribute_from(call, array); }

aclnnStatus prepare(aclOpExecutor* call, uint64_t* workspace_bytes, aclOpExecutor** executor) {
  if (workspace_bytes == nullptr || executor == nullptr)
    return call->fail(ACLNN_ERR_PARAM_NULLPTR, "the place for the workspace's size or for the executor is null");
  if (call->tile() != ACLNN_SUCCESS) return call->status;
  *workspace_bytes = call->workspace_bytes();
  *executor = call;
  return ACLNN_SUCCESS;
}

aclnnStatus execute(aclOpExecutor* call, void* workspace, uint64_t workspace_bytes) {
  if (call == nullptr) return ACLNN_ERR_PARAM_NULLPTR;
  if (call->has_run && !call->is_repeatable)
    return call->fail(ACLNN_ERR_PARAM_INVALID, "its executor has been used, and was not made repeatable");
  if (const uint64_t needed = call->workspace_bytes(); needed > (workspace != nullptr ? workspace_bytes : 0))
    return call->fail(ACLNN_ERR_PARAM_INVALID, "it needs a workspace of " + std::to_string(needed) + " bytes");
  call->has_run = true;
  call->launch(workspace);
  return ACLNN_SUCCESS;
}

}  // namespace tileprobe::op
