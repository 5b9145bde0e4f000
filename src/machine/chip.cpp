#include "machine/chip.h"

#include <cctype>
#include <string>

#include "base/error.h"

namespace tileprobe {
namespace {

constexpr Memories kMemories950{.ub = std::int64_t{248} * 1024, .l0c = std::int64_t{256} * 1024, .bias = 4096};

constexpr Chip kChips[] = {
    {"Atlas A2", 48},
    {"Ascend910B", 48},
    {"Ascend910B1", 48},
    {"Ascend910B2", 48},
    {"Ascend910B2C", 48},
    {"Ascend910B3", 40},
    {"Ascend910B4", 40},
    {"Ascend910B4-1", 40},
    // The vendor's sanitizer takes each A3 for one of the A2 chips, whose counts these are.
    {"Ascend910_9391", 48},
    {"Ascend910_9392", 48},
    {"Ascend910_9381", 48},
    {"Ascend910_9382", 48},
    {"Ascend910_9372", 40},
    {"Ascend910_9362", 40},
    {"Ascend950", 56, kArchitecture950, kMemories950},
    {"Ascend950PR", 56, kArchitecture950, kMemories950},
    {"Ascend950DT", 64, kArchitecture950, kMemories950},
};

std::string essence(std::string_view name) {
  std::string text;
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0) text += static_cast<char>(std::tolower(letter));
  }
  for (const std::string_view brand : {"atlas", "ascend"}) {
    if (text.starts_with(brand)) text.erase(0, brand.size());
  }
  return text;
}

}  // namespace

Chip find_chip(std::string_view soc) {
  if (essence(soc) == "a3" || essence(soc) == "91093") soc = "Ascend910_9391";
  std::string known;
  for (const Chip& chip : kChips) {
    if (soc.empty() || essence(soc) == essence(chip.name)) return chip;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", chip.name);
  }
  refuse("the chip `{}` is not simulated; choose one of {}", soc, known);
}

}  // namespace tileprobe
