// A call of an operator from Python, which describes it in words and keeps the arrays in its own memory.
#pragma once

#include "tileprobe/operator/runtime/executor.h"

namespace tileprobe::op {

/// The words are the operator's type, then each input, attribute and output. Each of those is a count and its items.
/// A tensor is its type, rank, sizes and address. An output whose count is -1 is inferred.
class PythonCall {
 public:
  explicit PythonCall(char** words) : call_(*begin_call(words[0])), next_(words + 1) {}

  int run() {
    for (size_t left = call_.op.inputs.size(); left > 0; --left) read_input(call_.next(false));
    for (const ops::OpAttrDef* attribute : call_.op.tileprobe_attributes) read_attribute(attribute->value.kind);
    std::vector<size_t> open;
    for (size_t index = 0; index < call_.op.outputs.size(); ++index) {
      const int64_t count = integer();
      read_tensors(call_.next(true), count);
      if (count < 0) open.push_back(index);
    }
    if ((!open.empty() && !infer(open)) || call_.tile() != ACLNN_SUCCESS) return 1;
    void* workspace = nullptr;
    if (call_.workspace_bytes() > 0) aclrtMalloc(&workspace, call_.workspace_bytes(), ACL_MEM_MALLOC_HUGE_FIRST);
    if (execute(&call_, workspace, call_.workspace_bytes()) != ACLNN_SUCCESS) return 1;
    const aclError status = aclrtSynchronizeDevice();
    for (const Operand& output : call_.results) {
      for (const aclTensor& tensor : output.tensors) {
        const size_t bytes = tensor.description.GetSize();
        if (bytes > 0) aclrtMemcpy(on_host_[tensor.data], bytes, tensor.data, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
      }
    }
    for (const auto& [device, host] : on_host_) aclrtFree(device);
    if (workspace != nullptr) aclrtFree(workspace);
    return status != ACL_SUCCESS ? 2 : 0;
  }

 private:
  int64_t integer() { return strtoll(*next_++, nullptr, 10); }

  ge::DataType data_type() {
    const char* name = *next_++;
    auto type = ge::DT_FLOAT;
    while (type < ge::DT_MAX && strcmp(name_of(type), name) != 0) type = static_cast<ge::DataType>(type + 1);
    return type;
  }

  /// An array that is given twice is one tensor, as for a call in place.
  void place(aclTensor& tensor, void* host, bool has_contents) {
    for (const auto& [device, other] : on_host_) {
      if (other == host) tensor.data = device;
    }
    if (tensor.data != nullptr) return;
    const size_t bytes = tensor.description.GetSize();
    aclrtMalloc(&tensor.data, std::max<size_t>(bytes, 1), ACL_MEM_MALLOC_HUGE_FIRST);
    if (has_contents && bytes > 0) aclrtMemcpy(tensor.data, bytes, host, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    on_host_[tensor.data] = host;
  }

  /// An address of 0 asks for a new array.
  void read_tensors(Operand& operand, int64_t count) {
    for (; count > 0; --count) {
      const ge::DataType type = data_type();
      std::vector<int64_t> shape(integer());
      for (int64_t& size : shape) size = integer();
      aclTensor& tensor = operand.tensors.emplace_back(*aclCreateTensor(
          shape.data(), shape.size(), static_cast<aclDataType>(type), nullptr, 0, ACL_FORMAT_ND, nullptr, 0, nullptr));
      const int64_t address = integer();
      address != 0 ? place(tensor, reinterpret_cast<void*>(address), true) : allocate(operand, tensor);
    }
  }

  const Numbers* read_numbers(int64_t count) {
    auto* numbers = new Numbers{ge::DT_FLOAT};
    for (; count > 0; --count, ++next_)
      numbers->values.push_back({strtod(*next_, nullptr), strtoll(*next_, nullptr, 10)});
    return numbers;
  }

  void read_input(Operand& input) {
    const int64_t count = integer();
    if (input.declared->form == ops::OpParamDef::Form::tensor) return read_tensors(input, count);
    if (count > 0) input.numbers = read_numbers(count);
  }

  void read_attribute(AttributeKind kind) {
    const int64_t count = integer();
    kind == AttributeKind::text ? add_attribute_from(&call_, nullptr, *next_++)
                                : add_attribute_from(&call_, read_numbers(count));
  }

  void allocate(const Operand& output, aclTensor& tensor) {
    const gert::Tensor& shown = tensor.description;
    const int64_t address = request("output", output.declared->name.c_str(), name_of(shown.GetDataType()),
                                    json_of(dims_of(shown.GetStorageShape())).c_str());
    place(tensor, reinterpret_cast<void*>(address), false);
  }

  /// A list of outputs is taken to be as long as the first input.
  bool infer(const std::vector<size_t>& open) {
    if (!call_.choose_types()) return false;
    for (const size_t index : open) {
      Operand& output = call_.results[index];
      const bool is_list = output.declared->option == ops::DYNAMIC && !call_.arguments.empty();
      const gert::Tensor unknown({{ge::UNKNOWN_DIM}, {}}, {}, call_.type_for(*output.declared, ge::DT_UNDEFINED));
      output.tensors.assign(is_list ? call_.arguments[0].tensors.size() : 1, {unknown, nullptr, true});
    }
    call_.show_operands();
    gert::InferShapeContext shapes(&call_);
    gert::InferDataTypeContext types(&call_);
    const Functions& functions = call_.functions;
    if ((functions.infer_datatype != nullptr && functions.infer_datatype(&types) != ge::GRAPH_SUCCESS) ||
        (functions.infer_shape != nullptr && functions.infer_shape(&shapes) != ge::GRAPH_SUCCESS)) {
      call_.fail(ACLNN_ERR_INNER_INFERSHAPE_ERROR, "its inference of shapes and types rejects the arguments");
    }
    for (const size_t index : open) {
      for (aclTensor& tensor : call_.results[index].tensors) settle(call_.results[index], tensor);
    }
    return call_.status == ACLNN_SUCCESS;
  }

  void settle(const Operand& output, aclTensor& tensor) {
    gert::Shape& shape = tensor.description.MutableOriginShape();
    for (const Operand& input : call_.arguments) {
      if (input.declared->name == output.declared->shape_like && !input.tensors.empty())
        shape = input.tensors[0].description.GetOriginShape();
    }
    tensor.description.MutableStorageShape() = shape;
    for (const int64_t size : dims_of(shape)) {
      if (size < 0)
        call_.fail(ACLNN_ERR_INNER_INFERSHAPE_ERROR, "nothing infers the shape of `" + output.declared->name + "`");
    }
    if (call_.status == ACLNN_SUCCESS) allocate(output, tensor);
  }

  aclOpExecutor& call_;
  char** next_;
  std::map<void*, void*> on_host_;  ///< By the address on the device.
};

int call_from_python(char** words) { return PythonCall(words).run(); }

}  // namespace tileprobe::op
