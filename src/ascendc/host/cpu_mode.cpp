#include "tileprobe/cpu_mode.h"

#include "ascendc/host/host.h"
#include "device/device.h"

namespace tileprobe {

TILEPROBE_API void* tileprobe_gm_alloc(size_t bytes) {
  return host().allocations.allocate(HostCall("GmAlloc", __builtin_frame_address(0)), Place::both, bytes);
}

TILEPROBE_API void tileprobe_gm_free(void* memory) {
  if (memory != nullptr) host().allocations.free(HostCall("GmFree", __builtin_frame_address(0)), Place::both, memory);
}

TILEPROBE_API void tileprobe_set_tiling_key(uint64_t key) { host().tiling_key = key; }
TILEPROBE_API void tileprobe_set_vector_mode(bool vector_cores_only) { host().vector_mode = vector_cores_only; }

TILEPROBE_API void tileprobe_enter_cpu_mode() {
  if (host().vector_mode) return;
  Device::instance().add_assumption("CPU mode is not set to AIV_MODE, but its kernels ran on vector cores only");
}

}  // namespace tileprobe
