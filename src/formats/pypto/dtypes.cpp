#include "formats/pypto/dtypes.h"

#include "formats/characters.h"
#include "formats/wording.h"

namespace tileprobe::formats {
namespace {

struct PyptoType {
  int code;
  std::string_view name;
  DType dtype;
  std::string_view c_type;
};

// A type that has two rows is written as the first.
constexpr PyptoType kPyptoTypes[] = {
    {0, "INT4", DType::i4, "int4"},
    {1, "INT8", DType::i8, "int8_t"},
    {2, "INT16", DType::i16, "int16_t"},
    {3, "INT32", DType::i32, "int32_t"},
    {4, "INT64", DType::i64, "int64_t"},
    {6, "FP16", DType::f16, "half"},
    {7, "FP32", DType::f32, "float"},
    {8, "BF16", DType::bf16, "bfloat16_t"},
    {10, "HF8", DType::hif8, "hifloat8_t"},
    {11, "UINT8", DType::u8, "uint8_t"},
    {12, "UINT16", DType::u16, "uint16_t"},
    {13, "UINT32", DType::u32, "uint32_t"},
    {14, "UINT64", DType::u64, "uint64_t"},
    {15, "BOOL", DType::boolean, "bool"},
    {16, "DOUBLE", DType::f64, "double"},
    {17, "FP8E4M3", DType::f8e4m3, "float8_e4m3_t"},
    {18, "FP8E5M2", DType::f8e5m2, "float8_e5m2_t"},
    {19, "FP8E8M0", DType::f8e8m0, "float8_e8m0_t"},
    {5, "FP8", DType::f8e4m3, "float8_t"},
};

constexpr std::pair<int, std::string_view> kLackingTypes[] = {
    {9, "HF4"}, {20, "FP4_E2M1X2"}, {21, "FP4_E1M2X2"}, {22, "FP4_E2M1"}, {23, "FP4_E1M2"}, {24, "BOTTOM"},
};

const PyptoType& pypto_type(DType dtype) {
  const PyptoType* found = std::ranges::find(kPyptoTypes, dtype, &PyptoType::dtype);
  invariant(found != std::end(kPyptoTypes), "every dtype has a PyPTO code");
  return *found;
}

}  // namespace

int pypto_code(DType dtype) { return pypto_type(dtype).code; }
std::string_view pypto_name(DType dtype) { return pypto_type(dtype).name; }
std::string_view pypto_c_type(DType dtype) { return pypto_type(dtype).c_type; }

std::string_view pypto_name_of_code(int code) {
  for (const auto& [lacking, name] : kLackingTypes) {
    if (lacking == code) return name;
  }
  const PyptoType* found = std::ranges::find(kPyptoTypes, code, &PyptoType::code);
  return found != std::end(kPyptoTypes) ? found->name : "";
}

std::optional<DType> find_pypto_dtype(std::string_view text) {
  std::string_view word = text.substr(same_letters(text.substr(0, 3), "DT_") ? 3 : 0);
  if (word.ends_with(".0")) word.remove_suffix(2);  // As pandas writes a column of numbers.
  for (const PyptoType& type : kPyptoTypes) {
    if (same_letters(word, type.name) || word == type.c_type || word == std::to_string(type.code)) return type.dtype;
  }
  return parse_dtype(word);
}

DType parse_pypto_dtype(std::string_view text) {
  if (const auto dtype = find_pypto_dtype(text)) return *dtype;
  refuse("the dtype {} is not one that tileprobe knows (give --dtype)", excerpt(text));
}

}  // namespace tileprobe::formats
