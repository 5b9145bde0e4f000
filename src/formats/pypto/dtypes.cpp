#include "formats/pypto/dtypes.h"

#include "formats/characters.h"
#include "formats/wording.h"

namespace tileprobe::formats {
namespace {

struct PyptoType {
  int code;
  std::string_view name;
  DType dtype;
};

// A type that has two rows is written as the first.
constexpr PyptoType kPyptoTypes[] = {
    {0, "INT4", DType::i4},         {1, "INT8", DType::i8},         {2, "INT16", DType::i16},
    {3, "INT32", DType::i32},       {4, "INT64", DType::i64},       {6, "FP16", DType::f16},
    {7, "FP32", DType::f32},        {8, "BF16", DType::bf16},       {10, "HF8", DType::hif8},
    {11, "UINT8", DType::u8},       {12, "UINT16", DType::u16},     {13, "UINT32", DType::u32},
    {14, "UINT64", DType::u64},     {15, "BOOL", DType::boolean},   {16, "DOUBLE", DType::f64},
    {17, "FP8E4M3", DType::f8e4m3}, {18, "FP8E5M2", DType::f8e5m2}, {19, "FP8E8M0", DType::f8e8m0},
    {5, "FP8", DType::f8e4m3},
};

const PyptoType& pypto_type(DType dtype) {
  const PyptoType* found = std::ranges::find(kPyptoTypes, dtype, &PyptoType::dtype);
  invariant(found != std::end(kPyptoTypes), "every dtype has a PyPTO code");
  return *found;
}

}  // namespace

int pypto_code(DType dtype) { return pypto_type(dtype).code; }
std::string_view pypto_name(DType dtype) { return pypto_type(dtype).name; }

DType parse_pypto_dtype(std::string_view text) {
  std::string_view word = text.substr(same_letters(text.substr(0, 3), "DT_") ? 3 : 0);
  if (word.ends_with(".0")) word.remove_suffix(2);  // As pandas writes a column of numbers.
  for (const PyptoType& type : kPyptoTypes) {
    if (same_letters(word, type.name) || word == std::to_string(type.code)) return type.dtype;
  }
  if (const auto dtype = parse_dtype(word)) return *dtype;
  refuse("the dtype {} is not one that tileprobe knows (give --dtype)", excerpt(text));
}

}  // namespace tileprobe::formats
