// LocalTensor and GlobalTensor.
#pragma once

#include "tileprobe/local_handle.h"

namespace tileprobe {

/// The place in UB that GetPhyAddr gave this address for.
template <typename T>
abi::Local place_at(uint64_t address) {
  abi::Local place{0, 0, kTypeOf<T>};
  abi::tileprobe_locate(static_cast<uint32_t>(address), place);
  return place;
}

}  // namespace tileprobe

namespace AscendC {

using TTagType = int32_t;
enum class CacheMode : uint8_t { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT };
enum class CacheRwMode : uint8_t { READ = 1, WRITE, RW };

template <typename T>
class LocalTensor : public tileprobe::LocalHandle {
 public:
  using PrimType = T;

  LocalTensor() { place.type = tileprobe::kTypeOf<T>; }
  explicit LocalTensor(const LocalHandle& handle) : LocalHandle(handle) { place.type = tileprobe::kTypeOf<T>; }

  LocalTensor(TPosition where, uint32_t address, uint32_t count) : LocalTensor() {
    position = where;
    place.address = address;
    SetSize(count);
    tileprobe::abi::tileprobe_place("LocalTensor", where, bytes, false, place);
  }

  template <typename Operation, typename = decltype(&Operation::tileprobe_assign)>
  void operator=(const Operation& operation) {
    operation.tileprobe_assign(place, GetSize());
  }

  /// An index that wrapped below zero wraps back in hardware's 32-bit address.
  LocalTensor operator[](uint32_t offset) const {
    LocalTensor rest = *this;
    rest.place = at(offset);
    rest.bytes -= rest.place.address - place.address;
    return rest;
  }

  T GetValue(uint32_t index) const {
    return tileprobe::value_of_bits<T>(tileprobe::abi::tileprobe_get_local(at(index)));
  }

  template <typename U>
  void SetValue(uint32_t index, U value) const {
    tileprobe::abi::tileprobe_set_local(at(index), tileprobe::bits_of_value(static_cast<T>(value)));
  }

  T& operator()(uint32_t index) const {
    return *static_cast<T*>(tileprobe::abi::tileprobe_local_pointer(at(index), true));
  }

  uint64_t GetPhyAddr(uint32_t offset = 0) const {
    return reinterpret_cast<uint64_t>(tileprobe::abi::tileprobe_local_pointer(at(offset), false));
  }

  template <typename U>
  LocalTensor<U> ReinterpretCast() const {
    return LocalTensor<U>(*this);
  }

  template <typename U>
  void SetAddrWithOffset(const LocalTensor<U>& source, uint32_t offset) {
    *this = LocalTensor(source[offset]);
  }

  void SetAddr(const TBuffAddr& address) { move_to(address); }
  /// The address counts bytes. `address_.logicPos` says in which memory.
  void InitBuffer(uint32_t address, uint32_t count) {
    move_to(
        {static_cast<uint32_t>(uint64_t{count} * tileprobe::kBitsOf<T> / 8), address, nullptr, describe().logicPos});
  }
  TBufHandle GetBufferHandle() const { return nullptr; }

  uint32_t GetSize() const { return static_cast<uint32_t>(bytes * 8 / tileprobe::kBitsOf<T>); }
  uint32_t GetLength() const { return static_cast<uint32_t>(bytes); }
  void SetSize(uint32_t count) { bytes = count * tileprobe::kBitsOf<T> / 8; }
  void SetBufferLen(uint32_t length) { bytes = length; }
  int32_t GetPosition() const { return static_cast<int32_t>(position); }
  void SetUserTag(TTagType value) { tag = value; }
  TTagType GetUserTag() const { return tag; }
  void SetShapeInfo(const ShapeInfo& info) { shape = info; }
  ShapeInfo GetShapeInfo() const { return shape; }

  void Print(uint32_t count) const { tileprobe::abi::tileprobe_dump(&place, nullptr, 0, count, nullptr, 0); }
  void Print() const { Print(GetSize()); }

 private:
  tileprobe::abi::Local at(uint32_t index) const {
    return {place.address + static_cast<int32_t>(index) * tileprobe::kBitsOf<T> / 8, place.buffer, place.type};
  }
};

template <typename T>
class GlobalTensor {
 public:
  using PrimType = T;

  GlobalTensor() { place.type = tileprobe::kTypeOf<T>; }

  void SetGlobalBuffer(T* buffer, uint64_t count = 0) {
    place.address = place.share =
        static_cast<unsigned char*>(const_cast<void*>(static_cast<const volatile void*>(buffer)));
    place.share_bytes = count * tileprobe::kBitsOf<T> / 8;
    place.share_site = tileprobe::abi::tileprobe_site("SetGlobalBuffer");
  }

  GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor rest = *this;
    rest.place = at(offset);
    return rest;
  }

  T GetValue(uint64_t index) const {
    return tileprobe::value_of_bits<std::remove_cv_t<T>>(
        tileprobe::abi::tileprobe_get_global("GetValue", at(index), true));
  }

  void SetValue(uint64_t index, T value) const {
    tileprobe::abi::tileprobe_set_global("SetValue", at(index), tileprobe::bits_of_value(value), true);
  }

  T& operator()(uint64_t index) const { return *GetPhyAddr(index); }
  T* GetPhyAddr(uint64_t offset = 0) const { return reinterpret_cast<T*>(at(offset).address); }

  uint64_t GetSize() const {
    const auto skipped = static_cast<uint64_t>(place.address - place.share);
    return skipped < place.share_bytes ? (place.share_bytes - skipped) * 8 / tileprobe::kBitsOf<T> : 0;
  }

  template <typename U>
  GlobalTensor<U> ReinterpretCast() const {
    GlobalTensor<U> other;
    other.place = place;
    other.place.type = tileprobe::kTypeOf<U>;
    return other;
  }

  /// The L2 cache changes no value.
  template <CacheRwMode kMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode /*mode*/) {}

  void SetShapeInfo(const ShapeInfo& info) { shape_ = info; }
  ShapeInfo GetShapeInfo() const { return shape_; }

  tileprobe::abi::Global place;

 private:
  tileprobe::abi::Global at(uint64_t index) const {
    tileprobe::abi::Global element = place;
    element.address += static_cast<int64_t>(index) * tileprobe::kBitsOf<T> / 8;
    return element;
  }

  ShapeInfo shape_;
};

}  // namespace AscendC
