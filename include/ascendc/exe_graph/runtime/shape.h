// Shapes, layouts and tensors, as tiling and shape inference see them.
#pragma once

// Sources count on getting these from here.
#include <algorithm>
#include <array>
#include <cstring>
#include <iostream>
#include <limits>

#include "graph/types.h"

namespace gert {

class Shape {
 public:
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = INT64_MIN;

  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) {
    for (const int64_t size : dims) AppendDim(size);
  }

  bool operator==(const Shape& other) const {
    return rank_ == other.rank_ && memcmp(dims_, other.dims_, rank_ * sizeof *dims_) == 0;
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }

  int64_t GetShapeSize() const {
    int64_t count = 1;
    for (size_t axis = 0; axis < rank_; ++axis) {
      if (__builtin_mul_overflow(count, dims_[axis], &count)) return kInvalidDimValue;
    }
    return count;
  }

  bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { rank_ = 0; }
  size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t rank) { rank_ = rank; }
  int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? dims_[axis] : kInvalidDimValue; }
  const int64_t& operator[](size_t axis) const { return dims_[axis]; }
  int64_t& operator[](size_t axis) { return dims_[axis]; }

  void SetDim(size_t axis, int64_t size) {
    if (axis >= kMaxDimNum) return;
    dims_[axis] = size;
    if (axis >= rank_) rank_ = axis + 1;
  }

  Shape& AppendDim(int64_t size) {
    SetDim(rank_, size);
    return *this;
  }

 private:
  size_t rank_ = 0;
  int64_t dims_[kMaxDimNum] = {};
};

class StorageShape {
 public:
  StorageShape() = default;
  StorageShape(std::initializer_list<int64_t> origin, std::initializer_list<int64_t> storage)
      : origin_(origin), storage_(storage) {}

  const Shape& GetShape() const { return origin_; }
  const Shape& GetOriginShape() const { return origin_; }
  const Shape& GetStorageShape() const { return storage_; }
  Shape& MutableShape() { return origin_; }
  Shape& MutableOriginShape() { return origin_; }
  Shape& MutableStorageShape() { return storage_; }
  bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
  bool operator!=(const StorageShape& other) const { return !(*this == other); }

 private:
  Shape origin_;
  Shape storage_;
};

struct ExpandDimsType {};

class StorageFormat {
 public:
  StorageFormat() = default;
  StorageFormat(ge::Format origin, ge::Format storage, ExpandDimsType) : origin_(origin), storage_(storage) {}

  ge::Format GetOriginFormat() const { return origin_; }
  ge::Format GetStorageFormat() const { return storage_; }
  void SetOriginFormat(ge::Format format) { origin_ = format; }
  void SetStorageFormat(ge::Format format) { storage_ = format; }

 private:
  ge::Format origin_ = ge::FORMAT_ND;
  ge::Format storage_ = ge::FORMAT_ND;
};

class CompileTimeTensorDesc : public StorageFormat {
 public:
  CompileTimeTensorDesc() = default;
  CompileTimeTensorDesc(const StorageFormat& format, ge::DataType type) : StorageFormat(format), type_(type) {}

  const StorageFormat& GetFormat() const { return *this; }
  ge::DataType GetDataType() const { return type_; }
  void SetDataType(ge::DataType type) { type_ = type; }

 private:
  ge::DataType type_ = ge::DT_UNDEFINED;
};

enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };
using TensorAddress = void*;

/// It has data only where the operator depends on the values.
class Tensor : public CompileTimeTensorDesc {
 public:
  Tensor() = default;
  Tensor(const StorageShape& shape, const StorageFormat& format, ge::DataType type)
      : CompileTimeTensorDesc(format, type), shape_(shape) {}
  Tensor(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement, ge::DataType type,
         TensorAddress data)
      : CompileTimeTensorDesc(format, type), shape_(shape), placement_(placement), data_(data) {}

  const StorageShape& GetShape() const { return shape_; }
  StorageShape& GetShape() { return shape_; }
  const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
  const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
  Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
  Shape& MutableStorageShape() { return shape_.MutableStorageShape(); }
  int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
  size_t GetSize() const { return static_cast<size_t>(ge::GetSizeInBytes(GetShapeSize(), GetDataType())); }
  TensorPlacement GetPlacement() const { return placement_; }
  void* GetAddr() const { return data_; }

  template <typename T>
  T* GetData() const {
    return static_cast<T*>(data_);
  }

 private:
  StorageShape shape_;
  TensorPlacement placement_ = kOnHost;
  void* data_ = nullptr;
};

template <typename T>
class Range {
 public:
  Range() = default;
  Range(T* least, T* most) : least_(least), most_(most) {}
  explicit Range(T* only) : Range(only, only) {}

  T* GetMin() const { return least_; }
  T* GetMax() const { return most_; }
  void SetMin(T* least) { least_ = least; }
  void SetMax(T* most) { most_ = most; }

 private:
  T* least_ = nullptr;
  T* most_ = nullptr;
};

using TensorRange = Range<Tensor>;

}  // namespace gert
