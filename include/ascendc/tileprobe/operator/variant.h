// What the vendor's build defines for one variant of an operator's kernel.
#pragma once

#include "kernel_operator.h"

// clang-format off
#define DT_FLOAT 0
#define DT_FLOAT16 1
#define DT_INT8 2
#define DT_INT32 3
#define DT_UINT8 4
#define DT_INT16 6
#define DT_UINT16 7
#define DT_UINT32 8
#define DT_INT64 9
#define DT_UINT64 10
#define DT_DOUBLE 11
#define DT_BOOL 12
#define DT_COMPLEX64 16
#define DT_BF16 27
#define DT_INT4 29
#define DT_COMPLEX32 33
#define DT_HIFLOAT8 34
#define DT_FLOAT8_E5M2 35
#define DT_FLOAT8_E4M3FN 36
#define FORMAT_NCHW 0
#define FORMAT_NHWC 1
#define FORMAT_ND 2
#define FORMAT_NC1HWC0 3
#define FORMAT_FRACTAL_Z 4
#define FORMAT_NDHWC 27
#define FORMAT_FRACTAL_NZ 29
#define FORMAT_NCDHW 30
#define FORMAT_NDC1HWC0 32

template <int kCode> struct TypeFromId { using type = void; };
template <> struct TypeFromId<DT_FLOAT> { using type = float; };
template <> struct TypeFromId<DT_FLOAT16> { using type = half; };
template <> struct TypeFromId<DT_INT8> { using type = int8_t; };
template <> struct TypeFromId<DT_INT32> { using type = int32_t; };
template <> struct TypeFromId<DT_UINT8> { using type = uint8_t; };
template <> struct TypeFromId<DT_INT16> { using type = int16_t; };
template <> struct TypeFromId<DT_UINT16> { using type = uint16_t; };
template <> struct TypeFromId<DT_UINT32> { using type = uint32_t; };
template <> struct TypeFromId<DT_INT64> { using type = int64_t; };
template <> struct TypeFromId<DT_UINT64> { using type = uint64_t; };
template <> struct TypeFromId<DT_DOUBLE> { using type = double; };
template <> struct TypeFromId<DT_BOOL> { using type = bool; };
template <> struct TypeFromId<DT_BF16> { using type = bfloat16_t; };
template <> struct TypeFromId<DT_INT4> { using type = AscendC::int4b_t; };
// clang-format on
