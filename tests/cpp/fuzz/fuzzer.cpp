// libFuzzer's entry. TILEPROBE_FUZZ names the target.

#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "fuzz/targets.h"

namespace {

const tileprobe::fuzz::Target& chosen_target() {
  const char* name = std::getenv("TILEPROBE_FUZZ");
  for (const auto& target : tileprobe::fuzz::all_targets()) {
    if (name != nullptr && target.name == name) return target;
  }
  for (const auto& target : tileprobe::fuzz::all_targets()) std::cout << target.name << '\n';
  std::cout.flush();
  std::_Exit(name == nullptr ? EXIT_SUCCESS : EXIT_FAILURE);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const tileprobe::fuzz::Target& target = chosen_target();
  target.parse({reinterpret_cast<const char*>(data), size});
  return 0;
}
