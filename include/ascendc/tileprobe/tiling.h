// How a kernel gets at its tiling key and its tiling data.
#pragma once

#include "tileprobe/abi.h"

// A kernel that tests its key with #if needs it from the command line, as the vendor's build gives it.
#ifndef TILING_KEY_VAR
#define TILING_KEY_VAR ::tileprobe::abi::tileprobe_get_register(::tileprobe::abi::Register::tiling_key)
#endif
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(first, second) (TILING_KEY_IS(first) || TILING_KEY_IS(second))

#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address) Struct name = *(const Struct*)(address)
#define GET_TILING_DATA_MEMBER(Struct, member, name, address) auto name = ((const Struct*)(address))->member
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, address) const Struct* name = (const Struct*)(address)

// The alias is named for the message that a kernel gets if it registers no struct.
#define REGISTER_TILING_DEFAULT(...) \
  using GET_TILING_DATA_without_REGISTER_TILING_DEFAULT [[maybe_unused]] = __VA_ARGS__
#define GET_TILING_DATA(name, address) \
  GET_TILING_DATA_WITH_STRUCT(GET_TILING_DATA_without_REGISTER_TILING_DEFAULT, name, address)

// These only tell the vendor's build how large the data can be.
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...) static_assert(sizeof(__VA_ARGS__) > 0)
#define REGISTER_NONE_TILING static_assert(true)

#define COPY_TILING_WITH_STRUCT(Struct, source, name)            \
  const Struct tileprobe_copy_##name = *(const Struct*)(source); \
  const Struct* name = &tileprobe_copy_##name
#define COPY_TILING_WITH_ARRAY(Element, count, source, name)                      \
  Element tileprobe_copy_##name[count];                                           \
  __builtin_memcpy(tileprobe_copy_##name, source, sizeof(tileprobe_copy_##name)); \
  const Element(*name)[count] = &tileprobe_copy_##name
