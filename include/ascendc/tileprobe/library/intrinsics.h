// The compiler's own functions for the vector core. Each is the basic call of the same instruction, on bare addresses,
// with the mask taken from its register.
#pragma once

#include "tileprobe/copy.h"
#include "tileprobe/elementwise.h"
#include "tileprobe/rearrange.h"
#include "tileprobe/reduce.h"
#include "tileprobe/sync.h"

namespace tileprobe {

template <typename T>
using Element = std::conditional_t<std::is_void_v<T>, uint8_t, std::remove_cv_t<T>>;

template <typename As = void, typename T>
auto local_at(T* address) {
  using Held = Element<std::conditional_t<std::is_void_v<As>, T, As>>;
  AscendC::LocalTensor<Held> tensor;
  tensor.place = place_at<Held>(reinterpret_cast<uint64_t>(address));
  return tensor;
}

template <typename As>
AscendC::GlobalTensor<As> global_at(const volatile void* address) {
  AscendC::GlobalTensor<As> tensor;
  tensor.SetGlobalBuffer(static_cast<As*>(const_cast<void*>(address)));
  return tensor;
}

namespace intrinsics {

#define TILEPROBE_AT tileprobe::local_at
#define TILEPROBE_ONE_SOURCE \
  int64_t repeats, uint32_t dst_block, uint32_t src_block, uint32_t dst_repeat, uint32_t src_repeat
#define TILEPROBE_ONE_STRIDES \
  0, repeats, { dst_block, src_block, dst_repeat, src_repeat }
#define TILEPROBE_TWO_SOURCES                                                                         \
  int64_t repeats, uint32_t dst_block, uint32_t src0_block, uint32_t src1_block, uint32_t dst_repeat, \
      uint32_t src0_repeat, uint32_t src1_repeat
#define TILEPROBE_TWO_STRIDES {dst_block, src0_block, src1_block, dst_repeat, src0_repeat, src1_repeat}

#define TILEPROBE_UNARY(name, Call)                                                       \
  template <typename T>                                                                   \
  void name(T* dst, T* src, TILEPROBE_ONE_SOURCE) {                                       \
    AscendC::Call<T, false>(TILEPROBE_AT(dst), TILEPROBE_AT(src), TILEPROBE_ONE_STRIDES); \
  }

#define TILEPROBE_BINARY(name, Call)                                                               \
  template <typename T>                                                                            \
  void name(T* dst, T* src0, T* src1, TILEPROBE_TWO_SOURCES) {                                     \
    AscendC::Call<T, false>(TILEPROBE_AT(dst), TILEPROBE_AT(src0), TILEPROBE_AT(src1), 0, repeats, \
                            TILEPROBE_TWO_STRIDES);                                                \
  }

#define TILEPROBE_WITH_SCALAR(name, Call)                                                         \
  template <typename T>                                                                           \
  void name(T* dst, T* src, tileprobe::Exactly<T> scalar, TILEPROBE_ONE_SOURCE) {                 \
    AscendC::Call<T, false>(TILEPROBE_AT(dst), TILEPROBE_AT(src), scalar, TILEPROBE_ONE_STRIDES); \
  }

#define TILEPROBE_CONVERSION(name, From, To, mode)                                                           \
  template <typename T, typename U>                                                                          \
  void name(T* dst, U* src, TILEPROBE_ONE_SOURCE) {                                                          \
    AscendC::Cast<To, From, false>(TILEPROBE_AT<To>(dst), TILEPROBE_AT<From>(src), AscendC::RoundMode::mode, \
                                   TILEPROBE_ONE_STRIDES);                                                   \
  }

// A letter after the pair of types names the rounding.
#define TILEPROBE_CONVERSIONS(pair, From, To)                 \
  TILEPROBE_CONVERSION(vconv_##pair, From, To, CAST_NONE)     \
  TILEPROBE_CONVERSION(vconv_##pair##r, From, To, CAST_RINT)  \
  TILEPROBE_CONVERSION(vconv_##pair##f, From, To, CAST_FLOOR) \
  TILEPROBE_CONVERSION(vconv_##pair##c, From, To, CAST_CEIL)  \
  TILEPROBE_CONVERSION(vconv_##pair##a, From, To, CAST_ROUND) \
  TILEPROBE_CONVERSION(vconv_##pair##z, From, To, CAST_TRUNC)

#define TILEPROBE_COMPARISONS(suffix, mode)                                                                          \
  template <typename T, typename U>                                                                                  \
  void vcmpv_##suffix(U* dst, T* src0, T* src1, TILEPROBE_TWO_SOURCES) {                                             \
    AscendC::Compare<T, U, false>(TILEPROBE_AT(dst), TILEPROBE_AT(src0), TILEPROBE_AT(src1), AscendC::CMPMODE::mode, \
                                  0, repeats, TILEPROBE_TWO_STRIDES);                                                \
  }                                                                                                                  \
  template <typename T, typename U>                                                                                  \
  void vcmpvs_##suffix(U* dst, T* src, tileprobe::Exactly<T> scalar, TILEPROBE_ONE_SOURCE) {                         \
    AscendC::CompareScalar<T, U, false>(TILEPROBE_AT(dst), TILEPROBE_AT(src), scalar, AscendC::CMPMODE::mode,        \
                                        TILEPROBE_ONE_STRIDES);                                                      \
  }                                                                                                                  \
  template <typename T>                                                                                              \
  void vcmp_##suffix(T* src0, T* src1, TILEPROBE_TWO_SOURCES) {                                                      \
    if (repeats != 1) tileprobe::abi::tileprobe_unsupported("vcmp_" #suffix " with several repeats");                \
    AscendC::Compare<T, false>(TILEPROBE_AT(src0), TILEPROBE_AT(src1), AscendC::CMPMODE::mode, 0,                    \
                               TILEPROBE_TWO_STRIDES);                                                               \
  }

#define TILEPROBE_GROUPS int64_t repeats, int64_t dst_stride, int64_t block_stride, int64_t repeat_stride
#define TILEPROBE_BLOCK_REDUCE(name, Call)                                                              \
  template <typename T>                                                                                 \
  void name(T* dst, T* src, TILEPROBE_GROUPS) {                                                         \
    AscendC::Call<T, false>(TILEPROBE_AT(dst), TILEPROBE_AT(src), repeats, 0, dst_stride, block_stride, \
                            repeat_stride);                                                             \
  }

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

#define TILEPROBE_EXTREME(name, Call)                                                                                  \
  template <typename T>                                                                                                \
  void name(T* dst, T* src, TILEPROBE_GROUPS, Order_t order = VALUE_INDEX) {                                           \
    AscendC::Call<T, false>(TILEPROBE_AT(dst), TILEPROBE_AT(src), 0, repeats, dst_stride, block_stride, repeat_stride, \
                            static_cast<AscendC::ReduceOrder>(order));                                                 \
  }

#define TILEPROBE_ROWS int /*stream*/, uint32_t rows, uint32_t length
#define TILEPROBE_GAPS uint32_t src_gap, uint32_t dst_gap
#define TILEPROBE_BLOCK_COPY(name, target, source)                                      \
  inline void name(void* dst, const void* src, TILEPROBE_ROWS, TILEPROBE_GAPS) {        \
    AscendC::DataCopy(tileprobe::target<uint8_t>(dst), tileprobe::source<uint8_t>(src), \
                      AscendC::DataCopyParams(rows, length, src_gap, dst_gap));         \
  }

#define TILEPROBE_BYTE_COPIES(width)                                                                              \
  inline void copy_gm_to_ubuf_align_b##width(void* dst, const void* src, TILEPROBE_ROWS, uint32_t left,           \
                                             uint32_t right, TILEPROBE_GAPS) {                                    \
    AscendC::DataCopyPad(TILEPROBE_AT<uint##width##_t>(dst), tileprobe::global_at<uint##width##_t>(src),          \
                         AscendC::DataCopyExtParams(rows, length, src_gap, dst_gap, 0), {false, left, right, 0}); \
  }                                                                                                               \
  inline void copy_ubuf_to_gm_align_b##width(void* dst, const void* src, TILEPROBE_ROWS, uint32_t /*left*/,       \
                                             uint32_t /*right*/, TILEPROBE_GAPS) {                                \
    AscendC::DataCopyPad(tileprobe::global_at<uint##width##_t>(dst), TILEPROBE_AT<uint##width##_t>(src),          \
                         AscendC::DataCopyExtParams(rows, length, src_gap, dst_gap, 0));                          \
  }

// clang-format off
TILEPROBE_UNARY(vabs, Abs)
TILEPROBE_UNARY(vexp, Exp)
TILEPROBE_UNARY(vln, Ln)
TILEPROBE_UNARY(vnot, Not)
TILEPROBE_UNARY(vrec, Reciprocal)
TILEPROBE_UNARY(vrelu, Relu)
TILEPROBE_UNARY(vrsqrt, Rsqrt)
TILEPROBE_UNARY(vsqrt, Sqrt)

TILEPROBE_BINARY(vadd, Add)
TILEPROBE_BINARY(vsub, Sub)
TILEPROBE_BINARY(vmul, Mul)
TILEPROBE_BINARY(vdiv, Div)
TILEPROBE_BINARY(vmax, Max)
TILEPROBE_BINARY(vmin, Min)
TILEPROBE_BINARY(vand, And)
TILEPROBE_BINARY(vor, Or)
TILEPROBE_BINARY(vaddrelu, AddRelu)
TILEPROBE_BINARY(vsubrelu, SubRelu)
TILEPROBE_BINARY(vmadd, FusedMulAdd)

TILEPROBE_WITH_SCALAR(vadds, Adds)
TILEPROBE_WITH_SCALAR(vmuls, Muls)
TILEPROBE_WITH_SCALAR(vmaxs, Maxs)
TILEPROBE_WITH_SCALAR(vmins, Mins)
TILEPROBE_WITH_SCALAR(vlrelu, LeakyRelu)
TILEPROBE_WITH_SCALAR(vshl, ShiftLeft)

TILEPROBE_CONVERSIONS(f322f16, float, half)
TILEPROBE_CONVERSION(vconv_f322f16o, float, half, CAST_ODD)
TILEPROBE_CONVERSIONS(f322bf16, float, bfloat16_t)
TILEPROBE_CONVERSIONS(f322f32, float, float)
TILEPROBE_CONVERSIONS(f322s16, float, int16_t)
TILEPROBE_CONVERSIONS(f322s32, float, int32_t)
TILEPROBE_CONVERSIONS(f322s64, float, int64_t)
TILEPROBE_CONVERSIONS(f162s8, half, int8_t)
TILEPROBE_CONVERSIONS(f162u8, half, uint8_t)
TILEPROBE_CONVERSIONS(f162s16, half, int16_t)
TILEPROBE_CONVERSIONS(f162s32, half, int32_t)
TILEPROBE_CONVERSIONS(bf162s32, bfloat16_t, int32_t)
TILEPROBE_CONVERSIONS(s162f16, int16_t, half)
TILEPROBE_CONVERSIONS(s322f32, int32_t, float)
TILEPROBE_CONVERSIONS(s642f32, int64_t, float)
TILEPROBE_CONVERSION(vconv_f162f32, half, float, CAST_NONE)
TILEPROBE_CONVERSION(vconv_bf162f32, bfloat16_t, float, CAST_NONE)
TILEPROBE_CONVERSION(vconv_s162f32, int16_t, float, CAST_NONE)
TILEPROBE_CONVERSION(vconv_s82f16, int8_t, half, CAST_NONE)
TILEPROBE_CONVERSION(vconv_u82f16, uint8_t, half, CAST_NONE)
TILEPROBE_CONVERSION(vconv_s322s16, int32_t, int16_t, CAST_NONE)
TILEPROBE_CONVERSION(vconv_s322s64, int32_t, int64_t, CAST_NONE)
TILEPROBE_CONVERSION(vconv_s642s32, int64_t, int32_t, CAST_NONE)
TILEPROBE_CONVERSION(vconv_deq, int32_t, half, CAST_NONE)

TILEPROBE_COMPARISONS(lt, LT)
TILEPROBE_COMPARISONS(gt, GT)
TILEPROBE_COMPARISONS(eq, EQ)
TILEPROBE_COMPARISONS(le, LE)
TILEPROBE_COMPARISONS(ge, GE)
TILEPROBE_COMPARISONS(ne, NE)

TILEPROBE_BLOCK_REDUCE(vcgadd, BlockReduceSum)
TILEPROBE_BLOCK_REDUCE(vcgmax, BlockReduceMax)
TILEPROBE_BLOCK_REDUCE(vcgmin, BlockReduceMin)
TILEPROBE_BLOCK_REDUCE(vcpadd, PairReduceSum)
TILEPROBE_EXTREME(vcmax, WholeReduceMax)
TILEPROBE_EXTREME(vcmin, WholeReduceMin)

TILEPROBE_BLOCK_COPY(copy_gm_to_ubuf, local_at, global_at)
TILEPROBE_BLOCK_COPY(copy_ubuf_to_gm, global_at, local_at)
TILEPROBE_BLOCK_COPY(copy_ubuf_to_ubuf, local_at, local_at)
TILEPROBE_BYTE_COPIES(8)
TILEPROBE_BYTE_COPIES(16)
TILEPROBE_BYTE_COPIES(32)
// clang-format on

template <typename T>
void vcadd(T* dst, T* src, TILEPROBE_GROUPS, bool into_register = false) {
  if (into_register) tileprobe::abi::tileprobe_unsupported("vcadd into the accumulator");
  AscendC::WholeReduceSum<T, false>(TILEPROBE_AT(dst), TILEPROBE_AT(src), 0, repeats, dst_stride, block_stride,
                                    repeat_stride);
}

template <typename T>
void vector_dup(T* dst, tileprobe::Exactly<T> value, int64_t repeats, int64_t dst_block, int64_t /*src_block*/,
                int64_t dst_repeat, int64_t /*src_repeat*/) {
  AscendC::Duplicate<T, false>(TILEPROBE_AT(dst), value, 0, repeats, dst_block, dst_repeat);
}

template <typename T>
void vbrcb(T* dst, T* src, uint32_t dst_block, uint32_t dst_repeat, int64_t repeats) {
  AscendC::Brcb(TILEPROBE_AT(dst), TILEPROBE_AT(src), repeats, {dst_block, dst_repeat});
}

template <typename T>
void vsel(T* dst, T* src0, T* src1, TILEPROBE_TWO_SOURCES, uint8_t mode = 0) {
  using AscendC::SELMODE;
  if (mode == 1) tileprobe::abi::tileprobe_unsupported("vsel with a scalar");
  const auto select =
      mode == 0 ? AscendC::Select<T, SELMODE::VSEL_CMPMASK_SPR> : AscendC::Select<T, SELMODE::VSEL_TENSOR_TENSOR_MODE>;
  select(TILEPROBE_AT(dst), TILEPROBE_AT(src0), TILEPROBE_AT(src1), repeats, TILEPROBE_TWO_STRIDES);
}

inline void set_cmpmask(void* bits) { AscendC::SetCmpMask(TILEPROBE_AT(bits)); }
inline void get_cmpmask(void* bits) { AscendC::GetCmpMask(TILEPROBE_AT(bits)); }
inline void set_vector_mask(uint64_t high, uint64_t low) { AscendC::SetVectorMask<uint8_t>(high, low); }
inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_mask_count() { AscendC::SetMaskCount(); }
inline void set_atomic_none() { AscendC::SetAtomicNone(); }
inline void set_deqscale(half scale) { AscendC::SetDeqScale(scale); }
inline void set_mov_pad_val(uint64_t bits) { AscendC::SetPadValue(bits); }
inline void set_ffts_base_addr(uint64_t /*address*/) {}

/// The message holds the mode in bits 4 and 5, and the flag in bits 8 to 11.
inline void ffts_cross_core_sync(pipe_t pipe, uint64_t message) {
  tileprobe::abi::tileprobe_cores("CrossCoreSetFlag", tileprobe::abi::CoreCall::set_flag, pipe, message >> 4 & 3,
                                  message >> 8 & 15, nullptr);
}
inline void wait_flag_dev(uint16_t id) { AscendC::CrossCoreWaitFlag(id); }

}  // namespace intrinsics
}  // namespace tileprobe

#undef TILEPROBE_BYTE_COPIES
#undef TILEPROBE_BLOCK_COPY
#undef TILEPROBE_GAPS
#undef TILEPROBE_ROWS
#undef TILEPROBE_EXTREME
#undef TILEPROBE_BLOCK_REDUCE
#undef TILEPROBE_GROUPS
#undef TILEPROBE_COMPARISONS
#undef TILEPROBE_CONVERSIONS
#undef TILEPROBE_CONVERSION
#undef TILEPROBE_WITH_SCALAR
#undef TILEPROBE_BINARY
#undef TILEPROBE_UNARY
#undef TILEPROBE_TWO_STRIDES
#undef TILEPROBE_TWO_SOURCES
#undef TILEPROBE_ONE_STRIDES
#undef TILEPROBE_ONE_SOURCE
#undef TILEPROBE_AT
