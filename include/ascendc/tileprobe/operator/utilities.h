// What the host code of the vendor's operator libraries shares: shapes, the platform, and tiling in fixed steps.
#pragma once

#include <cmath>

#include "register/op_impl_registry.h"
#include "tileprobe/operator/arithmetic.h"
#include "tileprobe/operator/log.h"
#include "tiling/platform/platform_ascendc.h"

namespace Ops::Base {

template <typename T>
bool IsFloatEqual(T a, T b) {
  return a == b || std::fabs(a - b) <= std::numeric_limits<T>::epsilon();
}

template <typename Context>
uint32_t GetAivCoreNum(const Context* context) {
  return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
}

template <typename Context>
uint32_t GetAicCoreNum(const Context* context) {
  return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAic();
}

template <typename Context>
uint32_t GetUbSize(const Context* context) {
  uint64_t bytes = 0;
  platform_ascendc::PlatformAscendC(context->GetPlatformInfo())
      .GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
  return static_cast<uint32_t>(bytes);
}

template <typename Context>
uint32_t GetWorkspaceSize(const Context* context) {
  return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetLibApiWorkSpaceSize();
}

inline uint32_t GetCacheLineSize(const gert::ExtendedKernelContext*) { return 256; }
inline bool IsRegbaseSocVersion(const gert::ExtendedKernelContext*) { return false; }

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
  static const gert::Shape one = {1};
  return shape.IsScalar() ? one : shape;
}

inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }

inline bool IsUnknownShape(const gert::Shape& shape) {
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
    if (shape[axis] == ge::UNKNOWN_DIM) return true;
  }
  return false;
}

inline void SetUnknownShape(int64_t rank, gert::Shape& shape) {
  shape = {};
  while (rank-- > 0) shape.AppendDim(ge::UNKNOWN_DIM);
}

template <typename Rank, typename Axis>
bool CheckAxisBounds(Rank rank, Axis axis) {
  const auto limit = static_cast<int64_t>(rank);
  return axis == 0 || (static_cast<int64_t>(axis) >= -limit && static_cast<int64_t>(axis) < limit);
}

inline bool BroadcastShape(const gert::Shape* a, const gert::Shape* b, gert::Shape* result) {
  const bool a_is_longer = a->GetDimNum() > b->GetDimNum();
  const gert::Shape shorter = a_is_longer ? *b : *a;
  *result = a_is_longer ? *a : *b;
  for (size_t axis = 0; axis < shorter.GetDimNum(); ++axis) {
    int64_t& size = (*result)[result->GetDimNum() - shorter.GetDimNum() + axis];
    if (size == 1) size = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != size) return false;
  }
  return true;
}

inline bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result) {
  *result = {};
  for (const gert::Shape* shape : shapes) {
    if (shape == nullptr || !BroadcastShape(result, shape, result)) return false;
  }
  return true;
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs) {
  std::vector<const gert::Shape*> shapes;
  for (size_t index = 0; index < inputs; ++index) shapes.push_back(context->GetInputShape(index));
  return BroadcastShape(shapes, context->GetOutputShape(0)) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) {
  return InferShape4Broadcast(context, 2);
}
inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 1); }

/// False unless the input holds integers that the host can read.
template <typename Context>
bool GetConstIntToShape(const Context* context, int64_t input, gert::Shape& values) {
  const gert::Tensor* tensor = context->GetInputTensor(input);
  const ge::DataType type = tileprobe::op::type_of(tensor);
  const bool is_wide = type == ge::DT_INT64 || type == ge::DT_UINT64;
  if ((!is_wide && type != ge::DT_INT32 && type != ge::DT_UINT32) || tensor->GetAddr() == nullptr) return false;
  values = {};
  for (int64_t index = 0; index < tensor->GetShapeSize(); ++index) {
    values.AppendDim(is_wide                ? tensor->GetData<int64_t>()[index]
                     : type == ge::DT_INT32 ? int64_t{tensor->GetData<int32_t>()[index]}
                                            : int64_t{tensor->GetData<uint32_t>()[index]});
  }
  return true;
}

template <typename Context, typename T>
bool GetConstInt(const Context* context, int64_t input, T& value) {
  gert::Shape values;
  if (!GetConstIntToShape(context, input, values) || values.IsScalar()) return false;
  value = static_cast<T>(values[0]);
  return true;
}

}  // namespace Ops::Base
