// What a LocalTensor is, whatever its element type.
#pragma once

#include "tileprobe/types.h"

namespace AscendC {

using TBufHandle = uint8_t*;

struct TBuffAddr {
  uint32_t dataLen = 0;
  uint32_t bufferAddr = 0;
  TBufHandle bufferHandle = nullptr;
  uint8_t logicPos = 0;
};

}  // namespace AscendC

namespace tileprobe {

struct LocalHandle;

/// A member of `address_`. It holds nothing: it reads or moves the handle that it lies in.
template <typename Value, Value AscendC::TBuffAddr::* kMember, int kIndex, typename Handle = LocalHandle>
struct AddressField {
  operator Value() const { return owner().describe().*kMember; }
  void operator=(Value value) {
    auto& handle = owner();
    AscendC::TBuffAddr address = handle.describe();
    address.*kMember = value;
    handle.move_to(address);
  }
  AddressField() = default;
  AddressField(const AddressField&) = default;
  void operator=(const AddressField& other) { *this = static_cast<Value>(other); }

  Handle& owner() const {
    const char* const first = reinterpret_cast<const char*>(this) - kIndex - __builtin_offsetof(Handle, address_);
    return *reinterpret_cast<Handle*>(const_cast<char*>(first));
  }
};

/// The vendor's `address_`, through which libraries of templates lay out the memories themselves.
struct AddressFields {
  AddressField<uint32_t, &AscendC::TBuffAddr::dataLen, 0> dataLen;
  AddressField<uint32_t, &AscendC::TBuffAddr::bufferAddr, 1> bufferAddr;
  AddressField<uint8_t, &AscendC::TBuffAddr::logicPos, 2> logicPos;
  AscendC::TBufHandle bufferHandle = nullptr;

  AddressFields() = default;
  AddressFields(const AddressFields&) = default;
  /// The handle's own members carry the copy.
  AddressFields& operator=(const AddressFields&) { return *this; }
  inline operator AscendC::TBuffAddr() const;
};

struct LocalHandle {
  abi::Local place;
  int64_t bytes = 0;
  abi::Position position = abi::Position::VECCALC;
  int32_t tag = 0;
  AscendC::ShapeInfo shape;
  AddressFields address_;

  /// Until it has been given a position, it lies in no memory, which `logicPos` shows as GM.
  AscendC::TBuffAddr describe() const {
    abi::Local start;
    if (place.buffer != 0) abi::tileprobe_place("LocalTensor", position, 0, false, start);
    return {static_cast<uint32_t>(bytes), static_cast<uint32_t>(place.address - start.address), nullptr,
            static_cast<uint8_t>(place.buffer != 0 ? position : abi::Position::GM)};
  }

  void move_to(const AscendC::TBuffAddr& address) {
    place = {address.bufferAddr, 0, place.type};
    bytes = address.dataLen;
    if (static_cast<abi::Position>(address.logicPos) == abi::Position::GM) return;
    position = static_cast<abi::Position>(address.logicPos);
    abi::tileprobe_place("LocalTensor", position, bytes, false, place);
  }
};

AddressFields::operator AscendC::TBuffAddr() const { return dataLen.owner().describe(); }

}  // namespace tileprobe
