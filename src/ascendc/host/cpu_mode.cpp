#include "tileprobe/cpu_mode.h"

#include "ascendc/host/host.h"
#include "ascendc/process/kernel_type.h"

namespace tileprobe {

TILEPROBE_API void* tileprobe_gm_alloc(size_t bytes) {
  return host().allocations.allocate(HostCall("GmAlloc", __builtin_frame_address(0)), Place::both, bytes);
}

TILEPROBE_API void tileprobe_gm_free(void* memory) {
  if (memory != nullptr) host().allocations.free(HostCall("GmFree", __builtin_frame_address(0)), Place::both, memory);
}

TILEPROBE_API void tileprobe_set_tiling_key(uint64_t key) { host().tiling_key = key; }

TILEPROBE_API void tileprobe_set_kernel_mode(int type) {
  host().kernel_mode = type < 0 ? std::nullopt : std::optional(mix_of(static_cast<KernelMetaType>(type)));
}

TILEPROBE_API void tileprobe_enter_cpu_mode() { host().is_cpu_mode = true; }

}  // namespace tileprobe
