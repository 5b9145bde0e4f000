#pragma once

#include <cstdint>

namespace tileprobe {

inline std::int64_t address_of(const void* pointer) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(pointer));
}

}  // namespace tileprobe
