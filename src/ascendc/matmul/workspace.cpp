#include <algorithm>
#include <cctype>

#include "ascendc/calls/call.h"

namespace tileprobe {

/// The argument that is named as a workspace. Nothing here uses it, but kernels leave if they have none, so others get
/// an address in no tensor.
TILEPROBE_API std::uint8_t* tileprobe_system_workspace() {
  const Call call("GetSysWorkSpacePtr");
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  for (const Region& region : call.core.machine.regions) {
    if (!std::ranges::search(region.name, std::string_view("workspace"), {}, lower).empty())
      return reinterpret_cast<std::uint8_t*>(region.data);
  }
  static std::uint8_t stand_in = 0;
  return &stand_in;
}

}  // namespace tileprobe
