// Arithmetic, casts, comparisons and fills, each in the count form and the mask-and-repeat form.
#pragma once

#include "tileprobe/lanes.h"

// The operands of the mask-and-repeat form, from its parameters `dst`, `src`, `src0`, `src1` and `params`.
#define TILEPROBE_STRIDED(name) {name.place, params.name##BlkStride, params.name##RepStride}
#define TILEPROBE_REPEATS tileprobe::LaneMask mask, int64_t repeats
#define TILEPROBE_SELECTION mask.repeated(repeats, kSetMask)

// Counts and masks are deduced, since kernels also pass these functions as pointers of the vendor's own signatures.
#define TILEPROBE_UNARY(Name)                                                                 \
  template <typename T, typename Count>                                                       \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Count& count) {       \
    tileprobe::vector_call(#Name, tileprobe::counted(count), {{dst.place}, {src.place}});     \
  }                                                                                           \
  template <typename T, bool kSetMask = true, typename Mask, typename Repeats>                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, Mask mask, Repeats repeats, \
            const UnaryRepeatParams& params) {                                                \
    tileprobe::vector_call(#Name, tileprobe::LaneMask(mask).repeated(repeats, kSetMask),      \
                           {TILEPROBE_STRIDED(dst), TILEPROBE_STRIDED(src)});                 \
  }

// `Types` declares T, and U where the sources may have another type than the destination; `S` is the sources' type.
#define TILEPROBE_SAME typename T
#define TILEPROBE_MIXED typename T, typename U

#define TILEPROBE_BINARY(Name, Types, S)                                                                             \
  template <TILEPROBE_##Types, typename Count>                                                                       \
  void Name(const LocalTensor<T>& dst, const LocalTensor<S>& src0, const LocalTensor<S>& src1, const Count& count) { \
    tileprobe::vector_call(#Name, tileprobe::counted(count), {{dst.place}, {src0.place}, {src1.place}});             \
  }                                                                                                                  \
  template <TILEPROBE_##Types, bool kSetMask = true, typename Mask, typename Repeats>                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<S>& src0, const LocalTensor<S>& src1, Mask mask,            \
            Repeats repeats, const BinaryRepeatParams& params) {                                                     \
    tileprobe::vector_call(#Name, tileprobe::LaneMask(mask).repeated(repeats, kSetMask),                             \
                           {TILEPROBE_STRIDED(dst), TILEPROBE_STRIDED(src0), TILEPROBE_STRIDED(src1)});              \
  }

#define TILEPROBE_WITH_SCALAR(Name, Types, S)                                                                       \
  template <TILEPROBE_##Types, bool kSetMask = true, typename Count>                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<S>& src, const tileprobe::Exactly<S>& scalar,              \
            const Count& count) {                                                                                   \
    tileprobe::vector_call(#Name, tileprobe::counted(count, kSetMask),                                              \
                           {{dst.place}, {src.place}, tileprobe::scalar_of(scalar)});                               \
  }                                                                                                                 \
  template <TILEPROBE_##Types, bool kSetMask = true, typename Mask, typename Repeats>                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<S>& src, const tileprobe::Exactly<S>& scalar, Mask mask,   \
            Repeats repeats, const UnaryRepeatParams& params, bool rounds = false) {                                \
    tileprobe::vector_call(#Name, tileprobe::LaneMask(mask).repeated(repeats, kSetMask),                            \
                           {TILEPROBE_STRIDED(dst), TILEPROBE_STRIDED(src), tileprobe::scalar_of(scalar)}, rounds); \
  }

#define TILEPROBE_COMPARE_SCALAR(Name)                                                                                 \
  template <typename T, typename U>                                                                                    \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, tileprobe::Exactly<T> scalar, CMPMODE mode,          \
            int64_t count) {                                                                                           \
    tileprobe::vector_call(#Name, tileprobe::counted(count), {{dst.place}, {src.place}, tileprobe::scalar_of(scalar)}, \
                           static_cast<int64_t>(mode));                                                                \
  }                                                                                                                    \
  template <typename T, typename U, bool kSetMask = true>                                                              \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, tileprobe::Exactly<T> scalar, CMPMODE mode,          \
            TILEPROBE_REPEATS, const UnaryRepeatParams& params) {                                                      \
    tileprobe::vector_call(#Name, TILEPROBE_SELECTION,                                                                 \
                           {{dst.place}, TILEPROBE_STRIDED(src), tileprobe::scalar_of(scalar)},                        \
                           static_cast<int64_t>(mode));                                                                \
  }

namespace AscendC {

// clang-format off
TILEPROBE_UNARY(Abs)
TILEPROBE_UNARY(Exp)
TILEPROBE_UNARY(Ln)
TILEPROBE_UNARY(Not)
TILEPROBE_UNARY(Reciprocal)
TILEPROBE_UNARY(Relu)
TILEPROBE_UNARY(Rsqrt)
TILEPROBE_UNARY(Sqrt)

TILEPROBE_BINARY(Add, SAME, T)
TILEPROBE_BINARY(Sub, SAME, T)
TILEPROBE_BINARY(Mul, SAME, T)
TILEPROBE_BINARY(Div, SAME, T)
TILEPROBE_BINARY(Max, SAME, T)
TILEPROBE_BINARY(Min, SAME, T)
TILEPROBE_BINARY(And, SAME, T)
TILEPROBE_BINARY(Or, SAME, T)
TILEPROBE_BINARY(AddRelu, SAME, T)
TILEPROBE_BINARY(SubRelu, SAME, T)
TILEPROBE_BINARY(FusedMulAdd, SAME, T)
TILEPROBE_BINARY(FusedMulAddRelu, SAME, T)
TILEPROBE_BINARY(MulAddRelu, SAME, T)
TILEPROBE_BINARY(MulAddDst, MIXED, U)
TILEPROBE_BINARY(AddReluCast, MIXED, U)
TILEPROBE_BINARY(SubReluCast, MIXED, U)
TILEPROBE_BINARY(MulCast, MIXED, U)
TILEPROBE_BINARY(AddDeqRelu, MIXED, U)

TILEPROBE_WITH_SCALAR(Adds, SAME, T)
TILEPROBE_WITH_SCALAR(Muls, SAME, T)
TILEPROBE_WITH_SCALAR(Maxs, SAME, T)
TILEPROBE_WITH_SCALAR(Mins, SAME, T)
TILEPROBE_WITH_SCALAR(LeakyRelu, SAME, T)
TILEPROBE_WITH_SCALAR(ShiftLeft, SAME, T)
TILEPROBE_WITH_SCALAR(ShiftRight, SAME, T)
TILEPROBE_WITH_SCALAR(Axpy, MIXED, U)

TILEPROBE_COMPARE_SCALAR(CompareScalar)
TILEPROBE_COMPARE_SCALAR(Compares)
// clang-format on

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, int64_t count) {
  tileprobe::vector_call("Cast", tileprobe::counted(count), {{dst.place}, {src.place}}, static_cast<int64_t>(mode));
}

template <typename T, typename U, bool kSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, TILEPROBE_REPEATS,
          const UnaryRepeatParams& params) {
  tileprobe::vector_call("Cast", TILEPROBE_SELECTION, {TILEPROBE_STRIDED(dst), TILEPROBE_STRIDED(src)},
                         static_cast<int64_t>(mode));
}

/// From int32 it is Cast. The form that gives 8 bits is not simulated.
template <typename T, typename U, bool... kOptions>
void CastDequant(const LocalTensor<T>& dst, const LocalTensor<U>& src, int64_t count) {
  if (!std::is_same_v<U, int32_t>) tileprobe::abi::tileprobe_unsupported("CastDequant from int16");
  Cast(dst, src, RoundMode::CAST_NONE, count);
}

template <typename T, typename U, bool kSetMask = true, bool... kOptions>
void CastDequant(const LocalTensor<T>& dst, const LocalTensor<U>& src, TILEPROBE_REPEATS,
                 const UnaryRepeatParams& params) {
  if (!std::is_same_v<U, int32_t>) tileprobe::abi::tileprobe_unsupported("CastDequant from int16");
  Cast<T, U, kSetMask>(dst, src, RoundMode::CAST_NONE, mask, repeats, params);
}

inline void SetDeqScale(half scale) {
  tileprobe::abi::tileprobe_set_register("SetDeqScale", tileprobe::abi::Register::dequant_scale, scale.bits, 0);
}

inline void SetDeqScale(float /*scale*/, int16_t /*offset*/, bool /*is_signed*/) {
  tileprobe::abi::tileprobe_unsupported("SetDeqScale with an offset");
}

template <typename T>
void Duplicate(const LocalTensor<T>& dst, tileprobe::Exactly<T> value, int64_t count) {
  tileprobe::vector_call("Duplicate", tileprobe::counted(count), {{dst.place}, tileprobe::scalar_of(value)});
}

template <typename T, bool kSetMask = true>
void Duplicate(const LocalTensor<T>& dst, tileprobe::Exactly<T> value, TILEPROBE_REPEATS, int64_t block_stride,
               int64_t repeat_stride) {
  tileprobe::vector_call("Duplicate", TILEPROBE_SELECTION,
                         {{dst.place, block_stride, repeat_stride}, tileprobe::scalar_of(value)});
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, tileprobe::Exactly<T> first, int64_t count) {
  tileprobe::vector_call("CreateVecIndex", tileprobe::counted(count), {{dst.place}, tileprobe::scalar_of(first)});
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, tileprobe::Exactly<T> first, TILEPROBE_REPEATS, int64_t block_stride,
                    int64_t repeat_stride) {
  tileprobe::vector_call("CreateVecIndex", mask.repeated(repeats),
                         {{dst.place, block_stride, repeat_stride}, tileprobe::scalar_of(first)});
}

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             int64_t count) {
  tileprobe::vector_call("Compare", tileprobe::counted(count), {{dst.place}, {src0.place}, {src1.place}},
                         static_cast<int64_t>(mode));
}

template <typename T, typename U, bool kSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             TILEPROBE_REPEATS, const BinaryRepeatParams& params) {
  tileprobe::vector_call("Compare", TILEPROBE_SELECTION,
                         {{dst.place}, TILEPROBE_STRIDED(src0), TILEPROBE_STRIDED(src1)}, static_cast<int64_t>(mode));
}

/// One repeat, into the compare register.
template <typename T, bool kSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, tileprobe::LaneMask mask,
             const BinaryRepeatParams& params) {
  tileprobe::vector_call("Compare", mask.repeated(1, kSetMask), {TILEPROBE_STRIDED(src0), TILEPROBE_STRIDED(src1)},
                         static_cast<int64_t>(mode));
}

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst) {
  tileprobe::vector_call("GetCmpMask", {}, {{dst.place}});
}

template <typename T>
void SetCmpMask(const LocalTensor<T>& src) {
  tileprobe::vector_call("SetCmpMask", {}, {{src.place}});
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, int64_t count) {
  tileprobe::vector_call("Select", tileprobe::counted(count), {{dst.place}, {src0.place}, {src1.place}, {bits.place}},
                         static_cast<int64_t>(mode));
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            tileprobe::Exactly<T> src1, SELMODE mode, int64_t count) {
  tileprobe::vector_call("Select", tileprobe::counted(count),
                         {{dst.place}, {src0.place}, tileprobe::scalar_of(src1), {bits.place}},
                         static_cast<int64_t>(mode));
}

template <typename T, typename U, bool kSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, TILEPROBE_REPEATS, const BinaryRepeatParams& params) {
  tileprobe::vector_call("Select", TILEPROBE_SELECTION,
                         {TILEPROBE_STRIDED(dst), TILEPROBE_STRIDED(src0), TILEPROBE_STRIDED(src1), {bits.place}},
                         static_cast<int64_t>(mode));
}

template <typename T, typename U, bool kSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            tileprobe::Exactly<T> src1, SELMODE mode, TILEPROBE_REPEATS, const BinaryRepeatParams& params) {
  tileprobe::vector_call("Select", TILEPROBE_SELECTION,
                         {TILEPROBE_STRIDED(dst), TILEPROBE_STRIDED(src0), tileprobe::scalar_of(src1), {bits.place}},
                         static_cast<int64_t>(mode));
}

/// The compare register holds the bits; in the other mode, their address.
template <typename T, SELMODE kMode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t repeats,
            const BinaryRepeatParams& params) {
  if constexpr (kMode == SELMODE::VSEL_CMPMASK_SPR) {
    tileprobe::vector_call("Select", tileprobe::LaneMask(0).repeated(repeats, false),
                           {TILEPROBE_STRIDED(dst), TILEPROBE_STRIDED(src0), TILEPROBE_STRIDED(src1)});
  } else {
    LocalTensor<uint8_t> bits;
    bits.place =
        tileprobe::place_at<uint8_t>(tileprobe::abi::tileprobe_get_register(tileprobe::abi::Register::compare_mask));
    Select<T, uint8_t, false>(dst, bits, src0, src1, kMode, 0, repeats, params);
  }
}

/// The compare register holds the scalar.
template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, int64_t repeats,
            const BinaryRepeatParams& params) {
  const auto scalar =
      tileprobe::value_of_bits<T>(tileprobe::abi::tileprobe_get_register(tileprobe::abi::Register::compare_mask));
  Select<T, U, false>(dst, bits, src0, scalar, SELMODE::VSEL_TENSOR_SCALAR_MODE, 0, repeats, params);
}

}  // namespace AscendC

#undef TILEPROBE_COMPARE_SCALAR
#undef TILEPROBE_WITH_SCALAR
#undef TILEPROBE_BINARY
#undef TILEPROBE_MIXED
#undef TILEPROBE_SAME
#undef TILEPROBE_UNARY
#undef TILEPROBE_SELECTION
#undef TILEPROBE_REPEATS
#undef TILEPROBE_STRIDED
