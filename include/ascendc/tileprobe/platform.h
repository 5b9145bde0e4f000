// What host code can learn about the chip.
#pragma once

#include <stdint.h>

#include "tileprobe/export.h"

namespace tileprobe::abi {
/// A value of the platform's description, or null. Description 0 is the simulated chip's, and others begin as that.
TILEPROBE_API const char* tileprobe_platform_fact(uint32_t description, const char* section, const char* key);
/// The key at a place in a section, or null past the last.
TILEPROBE_API const char* tileprobe_platform_key(uint32_t description, const char* section, int place);
/// Gives the description that holds the change, which is a new one in place of 0.
TILEPROBE_API uint32_t tileprobe_set_platform_fact(uint32_t description, const char* section, const char* key,
                                                   const char* value);
/// 0 where the fact is missing.
TILEPROBE_API uint64_t tileprobe_platform_number(uint32_t description, const char* section, const char* key);
}  // namespace tileprobe::abi

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };

/// Unit tests change it to play another chip. Its strings and maps are deduced, which keeps this header quick.
class PlatFormInfos {
 public:
  bool Init() { return true; }

  template <typename Section, typename Key, typename Text>
  bool GetPlatformRes(const Section& section, const Key& key, Text& value) const {
    const char* found = fact(Text(section).c_str(), Text(key).c_str());
    if (found != nullptr) value = found;
    return found != nullptr;
  }

  template <typename Section, typename Map>
  bool GetPlatformRes(const Section& section, Map& values) const {
    const typename Map::key_type name(section);
    int place = 0;
    while (const char* key = tileprobe::abi::tileprobe_platform_key(description_, name.c_str(), place)) {
      values[key] = fact(name.c_str(), key);
      ++place;
    }
    return place > 0;
  }

  template <typename... Arguments>
  bool GetPlatformResWithLock(Arguments&&... arguments) const {
    return GetPlatformRes(arguments...);
  }

  template <typename Section, typename Map>
  void SetPlatformRes(const Section& section, const Map& values) {
    const typename Map::key_type name(section);
    for (const auto& [key, value] : values) {
      description_ =
          tileprobe::abi::tileprobe_set_platform_fact(description_, name.c_str(), key.c_str(), value.c_str());
    }
  }

  template <typename Section, typename Map>
  void SetPlatformResWithLock(const Section& section, const Map& values) {
    SetPlatformRes(section, values);
  }

  template <typename Text>
  uint32_t GetCoreNumByType(const Text& type) const {
    const bool is_vector = type[0] == 'V' || type[0] == 'v';
    return static_cast<uint32_t>(number("SoCInfo", is_vector ? "vector_core_cnt" : "ai_core_cnt"));
  }

  template <typename Text>
  void SetCoreNumByCoreType(const Text& type) {
    cores_ = GetCoreNumByType(type);
  }

  void SetCoreNum(uint32_t cores) { cores_ = cores; }
  uint32_t GetCoreNum() const { return cores_ != 0 ? cores_ : GetCoreNumByType("VectorCore"); }

  void GetLocalMemSize(LocalMemType type, uint64_t& bytes) const {
    constexpr const char* kKeys[] = {"l0_a_size", "l0_b_size",   "l0_c_size", "l1_size", "l2_size",
                                     "ub_size",   "memory_size", "fb0_size",  "bt_size", ""};
    const bool is_shared = type == LocalMemType::L2 || type == LocalMemType::HBM;
    bytes = number(is_shared ? "SoCInfo" : "AICoreSpec", kKeys[static_cast<int>(type)]);
  }

  void GetLocalMemBw(LocalMemType type, uint64_t& bytes_per_cycle) const {
    const char* key = type == LocalMemType::L2 ? "l2_rate" : type == LocalMemType::HBM ? "ddr_rate" : "";
    bytes_per_cycle = number("AICoreMemoryRates", key);
  }

  template <typename Map>
  void SetFixPipeDtypeMap(const Map& /*types*/) {}

  uint64_t number(const char* section, const char* key) const {
    return tileprobe::abi::tileprobe_platform_number(description_, section, key);
  }

 private:
  const char* fact(const char* section, const char* key) const {
    return tileprobe::abi::tileprobe_platform_fact(description_, section, key);
  }

  uint32_t description_ = 0;
  uint32_t cores_ = 0;
};

}  // namespace fe
