// The description of the chip that host code reads, by the section and key names of the vendor's platform files.
#include "tileprobe/platform.h"

#include <cstdlib>
#include <deque>
#include <iterator>
#include <map>
#include <mutex>
#include <string>

#include "device/device.h"
#include "machine/chip.h"

namespace tileprobe::abi {
namespace {

using Section = std::map<std::string, std::string, std::less<>>;
using Description = std::map<std::string, Section, std::less<>>;

Description describe(const Chip& chip) {
  using std::to_string;
  // Programs know chips by names like "Ascend910B3", never by that of a product line.
  const std::string model(chip.name.starts_with("Ascend") ? chip.name : "Ascend910B1");
  const Memories& memories = chip.memories;
  return {
      {"version",
       {{"SoC_version", model},
        {"Short_SoC_version", model.starts_with("Ascend910_93") ? "Ascend910_93" : "Ascend910B"},
        {"NpuArch", "2201"}}},
      // The shared memories and their rates are a 910B1's. They only steer tilings.
      {"SoCInfo",
       {{"ai_core_cnt", to_string(chip.cube_cores())},
        {"cube_core_cnt", to_string(chip.cube_cores())},
        {"vector_core_cnt", to_string(chip.vector_cores)},
        {"core_type_list", "CubeCore,VectorCore"},
        {"l2_size", to_string(std::int64_t{192} << 20)},
        {"memory_size", to_string(std::int64_t{64} << 30)}}},
      {"AICoreMemoryRates", {{"ddr_rate", "32"}, {"l2_rate", "110"}}},
      {"AICoreSpec",
       {{"ub_size", to_string(memories.ub)},
        {"ubblock_size", to_string(kBlockBytes)},
        {"l1_size", to_string(memories.l1)},
        {"l0_a_size", to_string(memories.l0a)},
        {"l0_b_size", to_string(memories.l0b)},
        {"l0_c_size", to_string(memories.l0c)},
        {"bt_size", to_string(memories.bias)},
        {"fb0_size", "2048"}}},
  };
}

/// Nothing is ever removed, since callers keep pointers to the texts.
struct Descriptions {
  std::mutex mutex;
  std::map<std::string_view, Description> of_chips;
  std::deque<Description> changed;

  Description& at(std::uint32_t number) {
    if (number != 0) return changed.at(number - 1);
    const Chip chip = find_chip(Device::instance().options().soc);
    const auto found = of_chips.find(chip.name);
    return found != of_chips.end() ? found->second : of_chips[chip.name] = describe(chip);
  }
};

Descriptions& descriptions() {
  static Descriptions all;
  return all;
}

}  // namespace

const char* tileprobe_platform_fact(uint32_t description, const char* section, const char* key) {
  const std::lock_guard lock(descriptions().mutex);
  const Section& facts = descriptions().at(description)[section];
  const auto found = facts.find(key);
  return found == facts.end() ? nullptr : found->second.c_str();
}

const char* tileprobe_platform_key(uint32_t description, const char* section, int place) {
  const std::lock_guard lock(descriptions().mutex);
  const Section& facts = descriptions().at(description)[section];
  return place < std::ssize(facts) ? std::next(facts.begin(), place)->first.c_str() : nullptr;
}

uint32_t tileprobe_set_platform_fact(uint32_t description, const char* section, const char* key, const char* value) {
  Descriptions& all = descriptions();
  const std::lock_guard lock(all.mutex);
  if (description == 0) {
    all.changed.push_back(all.at(0));
    description = static_cast<uint32_t>(all.changed.size());
  }
  all.at(description)[section][key] = value;
  return description;
}

uint64_t tileprobe_platform_number(uint32_t description, const char* section, const char* key) {
  const char* text = tileprobe_platform_fact(description, section, key);
  return text == nullptr ? 0 : std::strtoull(text, nullptr, 10);
}

}  // namespace tileprobe::abi
