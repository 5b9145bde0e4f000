// Each kernel loads an image of UB, makes one call on it, and stores the image again.
#pragma once

#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kImageBytes = 128 * 1024;

enum Form : int64_t { kCount, kFirstLanes, kLaneBits, kMaskRegister, kCounter };

// As `ARGUMENTS` in ub_image.py.
struct Arguments {
  int64_t type, source_type;
  Form form;
  int64_t count, repeats, mode;
  uint64_t mask[2];
  int64_t at[4], block[3], repeat[3];
  int64_t saturates, wraps;
  double scalar;

  template <typename T>
  LocalTensor<T> tensor(int operand) const {
    return LocalTensor<uint8_t>(TPosition::VECCALC, 0, kImageBytes)[at[operand]].ReinterpretCast<T>();
  }
  UnaryRepeatParams unary() const { return UnaryRepeatParams(block[0], block[1], repeat[0], repeat[1]); }
  BinaryRepeatParams binary() const {
    return BinaryRepeatParams(block[0], block[1], block[2], repeat[0], repeat[1], repeat[2]);
  }
};

template <typename T>
GlobalTensor<T> global(GM_ADDR address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<T*>(address));
  return tensor;
}

class Image {
 public:
  Image(GM_ADDR image, const Arguments& a) : gm_(global<uint8_t>(image)) {
    DataCopy(ub_, gm_, kImageBytes);
    PipeBarrier<PIPE_ALL>();
    if (a.form == kMaskRegister) SetVectorMask<half>(a.mask[1], a.mask[0]);
    if (a.form == kCounter) SetMaskCount();
    if (a.form == kCounter) SetVectorMask<half, MaskMode::COUNTER>(a.count);
    SetSaturationFlag<SaturationMode::FLOAT>(a.saturates);
    SetSaturationFlag<SaturationMode::CAST>(!a.wraps);
  }

  ~Image() {
    SetMaskNorm();
    ResetMask();
    SetSaturationFlag<SaturationMode::FLOAT>(false);
    PipeBarrier<PIPE_ALL>();
    DataCopy(gm_, ub_, kImageBytes);
  }

 private:
  GlobalTensor<uint8_t> gm_;
  LocalTensor<uint8_t> ub_{TPosition::VECCALC, 0, kImageBytes};
};

// The codes are those of `TYPES` in ub_image.py.
template <typename T, typename... Known>
constexpr int64_t place_among() {
  int64_t place = 0;
  ((std::is_same_v<T, Known> ? false : ++place) && ...);
  return place;
}

template <typename T>
constexpr int64_t kCode =
    place_among<T, half, float, bfloat16_t, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, int4b_t>();

#define FLOATS half, float
#define NUMBERS half, float, int16_t, int32_t
#define MOVABLE half, float, bfloat16_t, int16_t, uint16_t, int32_t, uint32_t

// The body that follows sees the types T and S, the arguments `a`, and `gm`.
#define KERNEL_OF_PAIRS(name, targets, ...)                                             \
  template <typename T, typename S>                                                     \
  void name##_body(const Arguments& a, GM_ADDR gm);                                     \
  template <typename T, typename... Sources>                                            \
  void name##_from(const Arguments& a, GM_ADDR gm) {                                    \
    ((kCode<Sources> == a.source_type ? name##_body<T, Sources>(a, gm) : void()), ...); \
  }                                                                                     \
  template <typename... Ts>                                                             \
  void name##_into(const Arguments& a, GM_ADDR gm) {                                    \
    ((kCode<Ts> == a.type ? name##_from<Ts, __VA_ARGS__>(a, gm) : void()), ...);        \
  }                                                                                     \
  __global__ __vector__ void test_##name(GM_ADDR image, Arguments a, GM_ADDR gm) {      \
    const Image loaded(image, a);                                                       \
    name##_into<UNWRAP targets>(a, gm);                                                 \
  }                                                                                     \
  template <typename T, typename S>                                                     \
  void name##_body(const Arguments& a, GM_ADDR gm)
#define UNWRAP(...) __VA_ARGS__
#define KERNEL(name, ...) KERNEL_OF_PAIRS(name, (__VA_ARGS__), Ts)

// The forms with a mask. `types` are the template arguments before isSetMask; the mask goes between the two lists.
#define WITH_MASK(call, types, before, ...)                                    \
  if (a.form == kFirstLanes) return call(UNWRAP before, a.count, __VA_ARGS__); \
  if (a.form == kLaneBits) return call(UNWRAP before, a.mask, __VA_ARGS__);    \
  call<UNWRAP types, false>(UNWRAP before, MASK_PLACEHOLDER, __VA_ARGS__)
#define IN_ANY_FORM(call, types, before, ...)                \
  if (a.form == kCount) return call(UNWRAP before, a.count); \
  WITH_MASK(call, types, before, a.repeats, __VA_ARGS__)

#define DST a.tensor<T>(0)
#define SRC0 a.tensor<S>(1)
#define SRC1 a.tensor<S>(2)
