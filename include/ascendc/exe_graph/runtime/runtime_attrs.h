// An operator's attributes, and the buffers that its tiling function fills.
#pragma once

#include <new>

#include "exe_graph/runtime/shape.h"
#include "securec.h"

namespace tileprobe::op {

/// A header with zeroed bytes behind it, which is how the vendor's interface hands out its buffers.
template <typename Header>
std::unique_ptr<uint8_t[]> with_room(size_t capacity, size_t bytes) {
  std::unique_ptr<uint8_t[]> memory(new uint8_t[sizeof(Header) + bytes]);
  memset(memory.get(), 0, sizeof(Header) + bytes);
  new (memory.get()) Header(capacity);
  return memory;
}

}  // namespace tileprobe::op

namespace gert {

class ContinuousVector {
 public:
  explicit ContinuousVector(size_t capacity) : capacity_(capacity) {}
  ContinuousVector(const ContinuousVector&) = delete;

  template <typename T>
  static std::unique_ptr<uint8_t[]> Create(size_t capacity) {
    return tileprobe::op::with_room<ContinuousVector>(capacity, capacity * sizeof(T));
  }

  size_t GetSize() const { return size_; }
  size_t GetCapacity() const { return capacity_; }
  const void* GetData() const { return this + 1; }
  void* MutableData() { return this + 1; }

  ge::graphStatus SetSize(size_t size) {
    if (size > capacity_) return ge::GRAPH_FAILED;
    size_ = size;
    return ge::GRAPH_SUCCESS;
  }

 private:
  size_t capacity_;
  size_t size_ = 0;
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
 public:
  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
  T* MutableData() { return static_cast<T*>(ContinuousVector::MutableData()); }
};

class ContinuousVectorVector : private TypedContinuousVector<const ContinuousVector*> {
 public:
  using TypedContinuousVector::GetSize;
  const ContinuousVector* Get(size_t index) const { return index < GetSize() ? GetData()[index] : nullptr; }
};

class TilingData {
 public:
  explicit TilingData(size_t capacity) : capacity_(capacity) {}
  TilingData(const TilingData&) = delete;

  static std::unique_ptr<uint8_t[]> CreateCap(size_t bytes) {
    return tileprobe::op::with_room<TilingData>(bytes, bytes);
  }

  size_t GetCapacity() const { return capacity_; }
  size_t GetDataSize() const { return size_; }
  void SetDataSize(size_t size) { size_ = size; }
  void* GetData() { return this + 1; }
  const void* GetData() const { return this + 1; }

  void* Expand(size_t bytes) {
    if (size_ > capacity_ || bytes > capacity_ - size_) return nullptr;
    size_ += bytes;
    return static_cast<char*>(GetData()) + size_ - bytes;
  }

  template <typename T>
  ge::graphStatus Append(const T* values, size_t count) {
    const size_t bytes = count * sizeof(T);
    return memcpy_s(Expand(bytes), bytes, values, bytes) == EOK ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
  }

  template <typename T>
  ge::graphStatus Append(const T& value) {
    return Append(&value, 1);
  }

 private:
  size_t capacity_;
  size_t size_ = 0;
};

class RuntimeAttrs {
 public:
  template <typename T>
  const T* GetAttrPointer(size_t index) const {
    return index < values.size() ? static_cast<const T*>(values[index]) : nullptr;
  }

  size_t GetAttrNum() const { return values.size(); }
  const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  const Tensor* GetTensor(size_t index) const { return GetAttrPointer<Tensor>(index); }
  auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
  auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
  auto GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
  auto GetListListFloat(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }

  std::vector<const void*> values;
};

}  // namespace gert
