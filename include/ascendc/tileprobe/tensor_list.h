// A list of tensors in global memory: the offset of its pointers, a record of each shape, and then the pointers.
#pragma once

#include "tileprobe/tensors.h"

namespace AscendC {

template <typename T>
class TensorDesc {
 public:
  void SetShapeAddr(uint64_t* room) { shape_ = room; }
  uint64_t GetDim() const { return rank_; }
  uint64_t GetIndex() const { return index_; }
  uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
  T* GetDataPtr() const { return data_; }

  GlobalTensor<T> GetDataObj() const {
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < rank_; ++axis) count *= shape_[axis];
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_, count);
    return tensor;
  }

 private:
  friend class ListTensorDesc;

  uint64_t* shape_ = nullptr;
  uint32_t rank_ = 0;
  uint32_t index_ = 0;
  T* data_ = nullptr;
};

class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  ListTensorDesc(void* list, uint32_t /*bytes*/ = 0, uint32_t /*count*/ = 0) { Init(list); }
  void Init(void* list, uint32_t /*bytes*/ = 0, uint32_t /*count*/ = 0) { words_ = static_cast<uint64_t*>(list); }

  /// The high half of the first record holds the count, or else each record's holds its own index.
  uint32_t GetSize() const {
    const uint64_t count = words_[1] >> 32;
    return static_cast<uint32_t>(count != 0 ? count : (*(pointers() - record_words()) >> 32) + 1);
  }

  template <typename T>
  T* GetDataPtr(uint32_t index) const {
    return reinterpret_cast<T*>(pointers()[index]);
  }

  template <typename T>
  void GetDesc(TensorDesc<T>& description, uint32_t index) const {
    const uint64_t* record = words_ + 1 + index * record_words();
    description.rank_ = rank();
    description.index_ = index;
    description.data_ = GetDataPtr<T>(index);
    for (uint32_t axis = 0; axis < rank(); ++axis) description.shape_[axis] = record[1 + axis];
  }

 private:
  uint32_t rank() const { return static_cast<uint32_t>(words_[1]); }
  uint64_t record_words() const { return 1 + (rank() != 0 ? rank() : 1); }
  const uint64_t* pointers() const { return words_ + words_[0] / sizeof(uint64_t); }

  const uint64_t* words_ = nullptr;
};

}  // namespace AscendC
