#include "ascendc/matmul/workspace.h"

#include <algorithm>
#include <cctype>

#include "ascendc/calls/call.h"

namespace tileprobe {

bool is_named_workspace(std::string_view parameter) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return !std::ranges::search(parameter, std::string_view("workspace"), {}, lower).empty();
}

/// Kernels leave if they have none, so those without such a parameter get an address in no tensor.
TILEPROBE_API std::uint8_t* tileprobe_system_workspace() {
  const Call call("GetSysWorkSpacePtr");
  for (const Region& region : call.core.machine.regions) {
    if (is_named_workspace(region.name)) return reinterpret_cast<std::uint8_t*>(region.data);
  }
  static std::uint8_t stand_in = 0;
  return &stand_in;
}

}  // namespace tileprobe
