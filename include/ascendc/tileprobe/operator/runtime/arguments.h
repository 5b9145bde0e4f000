// The tensors, scalars and arrays of aclnn.
#pragma once

#include "aclnn/acl_meta.h"
#include "exe_graph/runtime/shape.h"
#include "tileprobe/half.h"

namespace tileprobe::op {

/// A value of any type, until the operator's types say which it needs.
struct Number {
  double real;
  int64_t integer;
};

/// Calls `visit` with a null pointer to the C++ type, if there is one.
template <typename Visit>
bool with_type(ge::DataType type, Visit visit) {
  switch (type) {
#define TILEPROBE_ITEM(name, Type)      \
  case ge::DT_##name:                   \
    visit(static_cast<Type*>(nullptr)); \
    return true;
    // clang-format off
    TILEPROBE_ITEM(FLOAT, float) TILEPROBE_ITEM(DOUBLE, double) TILEPROBE_ITEM(FLOAT16, half)
    TILEPROBE_ITEM(BF16, bfloat16_t) TILEPROBE_ITEM(BOOL, bool) TILEPROBE_ITEM(INT8, int8_t)
    TILEPROBE_ITEM(UINT8, uint8_t) TILEPROBE_ITEM(INT16, int16_t) TILEPROBE_ITEM(UINT16, uint16_t)
    TILEPROBE_ITEM(INT32, int32_t) TILEPROBE_ITEM(UINT32, uint32_t) TILEPROBE_ITEM(INT64, int64_t)
    TILEPROBE_ITEM(UINT64, uint64_t)
    // clang-format on
#undef TILEPROBE_ITEM
                    default : return false;
  }
}

template <typename T>
Number number_of(T value) {
  const auto real = static_cast<double>(value);
  if constexpr (std::is_integral_v<T>) return {real, static_cast<int64_t>(value)};
  return {real, __builtin_fabs(real) < 0x1p63 ? static_cast<int64_t>(real) : 0};
}

struct Numbers {
  template <typename T>
  void append(const T* given, uint64_t count) {
    for (uint64_t index = 0; index < count; ++index) values.push_back(number_of(given[index]));
  }

  std::string bytes_as(ge::DataType target) const {
    std::string bytes;
    with_type(target, [&](auto* none) {
      using T = std::remove_pointer_t<decltype(none)>;
      for (const Number& number : values) {
        const T value = std::is_integral_v<T> ? static_cast<T>(number.integer) : static_cast<T>(number.real);
        bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
      }
    });
    return bytes;
  }

  ge::DataType type;
  std::vector<Number> values{};
};

template <typename Array, typename T>
Array* make_array(ge::DataType type, const T* values, uint64_t count) {
  auto* array = new Array{{type}};
  array->append(values, count);
  return array;
}

/// Lists hold copies, and callers destroy members, lists or both, so an object is small and is never freed.
inline aclnnStatus destroy(const void* /*object*/) { return ACLNN_SUCCESS; }

}  // namespace tileprobe::op

struct aclTensor {
  gert::Tensor description;
  void* data;
  bool is_contiguous;
};

struct aclTensorList {
  std::vector<aclTensor> members;
};

struct aclScalar : tileprobe::op::Numbers {};
struct aclScalarList : tileprobe::op::Numbers {};
struct aclIntArray : tileprobe::op::Numbers {};
struct aclFloatArray : tileprobe::op::Numbers {};
struct aclBoolArray : tileprobe::op::Numbers {};

aclTensor* aclCreateTensor(const int64_t* shape, uint64_t rank, aclDataType type, const int64_t* strides,
                           int64_t offset, aclFormat format, const int64_t* storage_shape, uint64_t storage_rank,
                           void* data) {
  if (rank > gert::Shape::kMaxDimNum || (rank > 0 && shape == nullptr)) return nullptr;
  const auto layout = static_cast<ge::Format>(format);
  const auto element = static_cast<ge::DataType>(type);
  auto* tensor = new aclTensor{{{}, {layout, layout, {}}, element}, data, true};
  if (offset != 0) tensor->data = static_cast<char*>(data) + ge::GetSizeInBytes(offset, element);
  int64_t dense = 1;
  for (uint64_t axis = rank; axis-- > 0; dense *= shape[axis]) {
    tensor->description.MutableOriginShape().SetDim(axis, shape[axis]);
    if (strides != nullptr && shape[axis] > 1 && strides[axis] != dense) tensor->is_contiguous = false;
  }
  // Only a tiled layout stores another shape than it shows.
  gert::Shape& stored = tensor->description.MutableStorageShape();
  const bool is_tiled =
      format == ACL_FORMAT_FRACTAL_NZ || format == ACL_FORMAT_FRACTAL_Z || format == ACL_FORMAT_NC1HWC0;
  for (uint64_t axis = 0; is_tiled && axis < storage_rank; ++axis) stored.AppendDim(storage_shape[axis]);
  if (stored.IsScalar()) stored = tensor->description.GetOriginShape();
  return tensor;
}

aclScalar* aclCreateScalar(const void* value, aclDataType type) {
  aclScalar* scalar = nullptr;
  const auto element = static_cast<ge::DataType>(type);
  tileprobe::op::with_type(element, [&](const auto* none) {
    if (value != nullptr) scalar = tileprobe::op::make_array<aclScalar>(element, static_cast<decltype(none)>(value), 1);
  });
  return scalar;
}

aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t count) {
  return tileprobe::op::make_array<aclIntArray>(ge::DT_INT64, values, count);
}

aclFloatArray* aclCreateFloatArray(const float* values, uint64_t count) {
  return tileprobe::op::make_array<aclFloatArray>(ge::DT_FLOAT, values, count);
}

aclBoolArray* aclCreateBoolArray(const bool* values, uint64_t count) {
  return tileprobe::op::make_array<aclBoolArray>(ge::DT_BOOL, values, count);
}

aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t count) {
  if (std::count(tensors, tensors + count, nullptr) > 0) return nullptr;
  auto* list = new aclTensorList;
  for (uint64_t index = 0; index < count; ++index) list->members.push_back(*tensors[index]);
  return list;
}

aclScalarList* aclCreateScalarList(const aclScalar* const* scalars, uint64_t count) {
  if (std::count(scalars, scalars + count, nullptr) > 0) return nullptr;
  auto* list = new aclScalarList{{count > 0 ? scalars[0]->type : ge::DT_FLOAT}};
  for (uint64_t index = 0; index < count; ++index) list->values.push_back(scalars[index]->values[0]);
  return list;
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return tileprobe::op::destroy(tensor); }
aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return tileprobe::op::destroy(scalar); }
aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return tileprobe::op::destroy(array); }
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) { return tileprobe::op::destroy(array); }
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) { return tileprobe::op::destroy(array); }
aclnnStatus aclDestroyTensorList(const aclTensorList* list) { return tileprobe::op::destroy(list); }
aclnnStatus aclDestroyScalarList(const aclScalarList* list) { return tileprobe::op::destroy(list); }
aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) { return tileprobe::op::destroy(executor); }

aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** shape, uint64_t* rank) {
  if (tensor == nullptr || shape == nullptr || rank == nullptr) return ACLNN_ERR_PARAM_NULLPTR;
  const gert::Shape& view = tensor->description.GetOriginShape();
  *rank = view.GetDimNum();
  *shape = new int64_t[*rank];
  std::copy_n(&view[0], *rank, *shape);
  return ACLNN_SUCCESS;
}

aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* type) {
  if (tensor == nullptr || type == nullptr) return ACLNN_ERR_PARAM_NULLPTR;
  *type = static_cast<aclDataType>(tensor->description.GetDataType());
  return ACLNN_SUCCESS;
}

aclnnStatus aclGetTensorListSize(const aclTensorList* list, uint64_t* count) {
  if (list == nullptr || count == nullptr) return ACLNN_ERR_PARAM_NULLPTR;
  *count = list->members.size();
  return ACLNN_SUCCESS;
}
