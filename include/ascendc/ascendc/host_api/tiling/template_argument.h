// Tiling keys that hold the template arguments of an operator's entry, the first in the lowest bits.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <initializer_list>

#include "graph/c_types.h"

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8

#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8

constexpr uint64_t INVALID_TILING_KEY = UINT64_MAX;

namespace tileprobe::op {

struct KeyField {
  /// The `place`th of the values that an integer's declaration lists or spans, or INVALID_TILING_KEY.
  constexpr uint64_t listed_value(uint64_t place) const {
    const uint64_t* next = declared.begin();
    const bool has_ranges = *next++ != ASCENDC_TPL_UI_LIST;
    for (uint64_t ranges = has_ranges ? *next++ : 0; ranges > 0; --ranges, next += 2) {
      if (place <= next[1] - next[0]) return next[0] + place;
      place -= next[1] - next[0] + 1;
    }
    return place < static_cast<uint64_t>(declared.end() - next) ? next[place] : INVALID_TILING_KEY;
  }

  /// An integer is stored as its place in the declaration, and any other value as itself.
  constexpr uint64_t value_of(uint64_t code) const { return declared.size() > 0 ? listed_value(code) : code; }

  const char* name;
  unsigned bits;
  std::initializer_list<uint64_t> declared;
};

template <size_t kFields, typename... Values>
uint64_t encode_key(const KeyField (&fields)[kFields], Values... values) {
  const uint64_t given[] = {static_cast<uint64_t>(values)...};
  uint64_t key = 0;
  unsigned shift = 0;
  for (size_t index = 0; index < kFields && index < sizeof...(values); shift += fields[index++].bits) {
    const KeyField& field = fields[index];
    uint64_t code = field.declared.size() > 0 ? 0 : given[index];
    while (field.value_of(code) != given[index]) {
      if (field.value_of(code++) != INVALID_TILING_KEY) continue;
      __builtin_printf("[ERROR] %s is not declared with the value %llu\n", field.name, 0ULL + given[index]);
      return INVALID_TILING_KEY;
    }
    key |= code << shift;
  }
  return key;
}

constexpr uint64_t decode_key(const KeyField* fields, uint64_t key, size_t index) {
  for (size_t earlier = 0; earlier < index; ++earlier) key >>= fields[earlier].bits;
  return fields[index].value_of(key & (UINT64_MAX >> (64 - fields[index].bits)));
}

}  // namespace tileprobe::op

#define ASCENDC_TPL_UINT_DECL(name, bits, ...) \
  {                                            \
    #name, bits, { __VA_ARGS__ }               \
  }
#define ASCENDC_TPL_BOOL_DECL(name, ...) \
  {                                      \
    #name, 1, {}                         \
  }
#define ASCENDC_TPL_DTYPE_DECL(name, ...) \
  {                                       \
    #name, 8, {}                          \
  }
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_ARGS_DECL(operator_name, ...) \
  [[maybe_unused]] static constexpr ::tileprobe::op::KeyField g_tilingDeclareParams[] = {__VA_ARGS__};

// It tells the vendor's build which variants to make. Here each is made when it is first launched.
#define ASCENDC_TPL_SEL(...)

#define GET_TPL_TILING_KEY(...) ::tileprobe::op::encode_key(g_tilingDeclareParams, __VA_ARGS__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
