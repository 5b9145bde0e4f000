// Copies between GM and UB, and the atomic modes of those that go out.
#pragma once

#include "tileprobe/tensors.h"

namespace AscendC {

// The fields are wider than hardware's, so that a value which would be cut off is reported.
struct DataCopyParams {
  DataCopyParams() = default;
  DataCopyParams(uint32_t rows, uint32_t length, uint32_t source_gap, uint32_t target_gap)
      : blockCount(rows), blockLen(length), srcStride(source_gap), dstStride(target_gap) {}

  uint32_t blockCount = 1;
  uint32_t blockLen = 0;
  union {
    uint32_t srcStride = 0;
    uint32_t srcGap;
  };
  union {
    uint32_t dstStride = 0;
    uint32_t dstGap;
  };
};

struct DataCopyExtParams {
  uint32_t blockCount = 1;
  uint32_t blockLen = 0;
  uint32_t srcStride = 0;
  uint32_t dstStride = 0;
  uint32_t rsv = 0;

  DataCopyExtParams() = default;
  DataCopyExtParams(uint32_t rows, uint32_t bytes, uint32_t source_gap, uint32_t target_gap, uint32_t reserved)
      : blockCount(rows), blockLen(bytes), srcStride(source_gap), dstStride(target_gap), rsv(reserved) {}
};

template <typename T>
struct DataCopyPadExtParams {
  DataCopyPadExtParams() = default;
  DataCopyPadExtParams(bool pads, uint32_t left, uint32_t right, T value)
      : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}

  bool isPad = false;
  uint32_t leftPadding = 0;
  uint32_t rightPadding = 0;
  T paddingValue{};
};

/// Its value is the bits of an element.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

}  // namespace AscendC

namespace tileprobe {

inline abi::Copy copy_of(uint32_t count) { return {abi::Copy::Unit::elements, 1, count}; }

inline abi::Copy copy_of(const AscendC::DataCopyParams& params, abi::Copy::Unit unit = abi::Copy::Unit::blocks) {
  return {unit, params.blockCount, params.blockLen, params.srcStride, params.dstStride};
}

inline abi::Copy padded_copy_of(const AscendC::DataCopyParams& params) {
  return copy_of(params, abi::Copy::Unit::bytes);
}

inline abi::Copy padded_copy_of(const AscendC::DataCopyExtParams& params) {
  return {abi::Copy::Unit::bytes, params.blockCount, params.blockLen, params.srcStride, params.dstStride, false};
}

template <typename T>
abi::Copy with_padding(abi::Copy copy, const AscendC::DataCopyPadExtParams<T>& padding) {
  copy.is_pad = padding.isPad;
  copy.left = padding.leftPadding;
  copy.right = padding.rightPadding;
  copy.pad_value = bits_of_value(padding.paddingValue);
  return copy;
}

inline void set_atomic(const char* call, abi::Atomic mode, abi::Type type) {
  abi::tileprobe_set_register(call, abi::Register::atomic_mode, static_cast<uint64_t>(mode), 0);
  abi::tileprobe_set_register(call, abi::Register::atomic_type, static_cast<uint64_t>(type), 0);
}

}  // namespace tileprobe

namespace AscendC {

#define TILEPROBE_COPY(Target, Source, function)                                            \
  template <typename T>                                                                     \
  void DataCopy(const Target<T>& dst, const Source<T>& src, uint32_t count) {               \
    tileprobe::abi::function("DataCopy", dst.place, src.place, tileprobe::copy_of(count));  \
  }                                                                                         \
  template <typename T>                                                                     \
  void DataCopy(const Target<T>& dst, const Source<T>& src, const DataCopyParams& params) { \
    tileprobe::abi::function("DataCopy", dst.place, src.place, tileprobe::copy_of(params)); \
  }
TILEPROBE_COPY(LocalTensor, GlobalTensor, tileprobe_copy_in)
TILEPROBE_COPY(GlobalTensor, LocalTensor, tileprobe_copy_out)
TILEPROBE_COPY(LocalTensor, LocalTensor, tileprobe_copy_within)
#undef TILEPROBE_COPY

#define TILEPROBE_PADDED_COPY(Params, Padding)                                                                  \
  template <typename T>                                                                                         \
  void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params,                 \
                   const Padding& padding) {                                                                    \
    tileprobe::abi::tileprobe_copy_in("DataCopyPad", dst.place, src.place,                                      \
                                      tileprobe::with_padding(tileprobe::padded_copy_of(params), padding));     \
  }                                                                                                             \
  template <typename T>                                                                                         \
  void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params) {               \
    tileprobe::abi::tileprobe_copy_out("DataCopyPad", dst.place, src.place, tileprobe::padded_copy_of(params)); \
  }
TILEPROBE_PADDED_COPY(DataCopyParams, DataCopyPadParams)
TILEPROBE_PADDED_COPY(DataCopyExtParams, DataCopyPadExtParams<T>)
#undef TILEPROBE_PADDED_COPY

template <typename T, TPosition kPosition = TPosition::MAX>
void SetPadValue(T value) {
  tileprobe::abi::tileprobe_set_register("SetPadValue", tileprobe::abi::Register::pad_value,
                                         tileprobe::bits_of_value(value), 0);
}

template <typename T>
void SetAtomicAdd() {
  tileprobe::set_atomic("SetAtomicAdd", tileprobe::abi::Atomic::add, tileprobe::kTypeOf<T>);
}

template <typename T>
void SetAtomicMax() {
  tileprobe::set_atomic("SetAtomicMax", tileprobe::abi::Atomic::max, tileprobe::kTypeOf<T>);
}

template <typename T>
void SetAtomicMin() {
  tileprobe::set_atomic("SetAtomicMin", tileprobe::abi::Atomic::min, tileprobe::kTypeOf<T>);
}

template <typename T>
void SetAtomicType() {
  tileprobe::abi::tileprobe_set_register("SetAtomicType", tileprobe::abi::Register::atomic_type,
                                         static_cast<uint64_t>(tileprobe::kTypeOf<T>), 0);
}

inline void SetAtomicNone() {
  tileprobe::set_atomic("SetAtomicNone", tileprobe::abi::Atomic::none, tileprobe::abi::Type::f32);
}
inline void DisableDmaAtomic() { SetAtomicNone(); }

template <typename T>
void InitOutput(const GlobalTensor<T>& target, uint32_t count, tileprobe::Exactly<T> value = 0) {
  tileprobe::abi::tileprobe_fill_global("InitOutput", target.place, count, tileprobe::bits_of_value(value));
}

template <typename T>
void InitGlobalMemory(const GlobalTensor<T>& target, uint64_t count, tileprobe::Exactly<T> value) {
  tileprobe::abi::tileprobe_fill_global("InitGlobalMemory", target.place, static_cast<int64_t>(count),
                                        tileprobe::bits_of_value(value));
}

}  // namespace AscendC
