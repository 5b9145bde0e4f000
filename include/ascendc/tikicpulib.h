// The vendor's CPU mode: memory that host and kernel share, and launches that return when they are done.
#pragma once

// Sources count on getting these from here.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>

#include "tileprobe/cpu_mode.h"
#include "tileprobe/launch.h"

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

namespace AscendC {

using ::KernelMode;

inline void* GmAlloc(size_t bytes) { return tileprobe_gm_alloc(bytes); }
inline void GmFree(void* memory) { tileprobe_gm_free(memory); }

inline void SetKernelMode(KernelMode mode) {
  constexpr int kTypes[] = {-1, KERNEL_TYPE_AIC_ONLY, KERNEL_TYPE_AIV_ONLY, KERNEL_TYPE_MIX_AIC_1_1};
  tileprobe_set_kernel_mode(kTypes[static_cast<int>(mode)]);
}

}  // namespace AscendC

#define ICPU_SET_TILING_KEY(key) ::tileprobe_set_tiling_key(key)
#define ICPU_RUN_KF(kernel, blocks, ...) \
  (::tileprobe_enter_cpu_mode(), ::tileprobe_configure_launch(blocks), kernel(__VA_ARGS__), ::tileprobe_finish_launch())
