#pragma once

// The numbers in an operator dump's header.

#include <cstdint>
#include <optional>
#include <string_view>

#include "numeric/dtype.h"

namespace tileprobe::dumps::schema {

namespace dump_data {
inline constexpr std::uint32_t kVersion = 1, kTime = 2, kOutput = 3, kInput = 4, kBuffer = 5, kOpName = 6, kSpace = 8;
}

/// The fields that every operand has under the same number.
inline constexpr std::uint32_t kDataType = 1, kFormat = 2, kShape = 3;
inline constexpr std::uint32_t kShapeDim = 1, kOriginalOpFormat = 4, kBufferSize = 3;

/// The others. No field has the number 0.
struct OperandFields {
  std::uint32_t original_op, size, original_shape, sub_format, address, argument;
};

inline constexpr OperandFields kOutputFields{4, 6, 7, 8, 9, 12};
inline constexpr OperandFields kInputFields{0, 5, 6, 7, 8, 10};

struct Type {
  std::uint64_t code;
  std::optional<DType> dtype;
  std::string_view name;  ///< Of a type that we lack.
};

// A type that has two rows is written as the first. The second rows are the quantised integers.
inline constexpr Type kTypes[] = {
    {1, DType::f32},         {2, DType::f16},         {3, DType::i8},          {4, DType::u8},
    {5, DType::i16},         {6, DType::u16},         {7, DType::i32},         {8, DType::i64},
    {9, DType::u32},         {10, DType::u64},        {11, DType::boolean},    {12, DType::f64},
    {27, DType::bf16},       {28, DType::i4},         {33, DType::hif8},       {34, DType::f8e5m2},
    {35, DType::f8e4m3},     {36, DType::f8e8m0},     {18, DType::i8},         {19, DType::i16},
    {20, DType::i32},        {21, DType::u8},         {22, DType::u16},        {13, {}, "string"},
    {16, {}, "complex64"},   {17, {}, "complex128"},  {29, {}, "uint1"},       {30, {}, "int2"},
    {31, {}, "uint2"},       {32, {}, "complex32"},   {37, {}, "float6_e3m2"}, {38, {}, "float6_e2m3"},
    {39, {}, "float4_e2m1"}, {40, {}, "float4_e1m2"}, {41, {}, "hifloat4"},    {42, {}, "hifloat4_scale"},
};

struct Layout {
  std::uint64_t code;
  std::string_view name;
};

inline constexpr Layout kLayouts[] = {
    {0, "NCHW"},          {1, "NHWC"},           {2, "ND"},     {3, "NC1HWC0"}, {4, "FRACTAL_Z"},
    {12, "NC1HWC0_C04"},  {13, "FRACTAL_Z_C04"}, {16, "HWCN"},  {27, "NDHWC"},  {28, "FRACTAL_ZZ"},
    {29, "FRACTAL_NZ"},   {30, "NCDHW"},         {31, "DHWCN"}, {35, "NC"},     {32, "NDC1HWC0"},
    {33, "FRACTAL_Z_3D"}, {40, "RESERVED"},      {47, "NCL"},
};

}  // namespace tileprobe::dumps::schema
