// The same tiling structs as the host's tiling data holds them: with accessors.
#pragma once

#include <cstddef>

#include "tileprobe/library/tilings.h"

#define TILEPROBE_ACCESSORS(Type, name)         \
  void set_##name(Type value) { name = value; } \
  Type get_##name() const { return name; }
#define TILEPROBE_UNSIGNED_ACCESSORS(name) TILEPROBE_ACCESSORS(uint32_t, name)
#define TILEPROBE_CLASS(Name, FIELDS)                                             \
  struct Name : AscendC::tiling::Name {                                           \
    FIELDS(TILEPROBE_UNSIGNED_ACCESSORS, TILEPROBE_ACCESSORS)                     \
    size_t GetDataSize() const { return sizeof *this; }                           \
    void SaveToBuffer(void* buffer, size_t capacity) const {                      \
      if (capacity >= sizeof *this) __builtin_memcpy(buffer, this, sizeof *this); \
    }                                                                             \
  };

namespace optiling {
TILEPROBE_VECTOR_TILINGS(TILEPROBE_CLASS)
}  // namespace optiling

#undef TILEPROBE_CLASS
#undef TILEPROBE_UNSIGNED_ACCESSORS
#undef TILEPROBE_ACCESSORS
