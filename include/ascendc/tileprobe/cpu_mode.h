// What tikicpulib.h calls.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "export.h"

TILEPROBE_API void* tileprobe_gm_alloc(size_t bytes);
TILEPROBE_API void tileprobe_gm_free(void* memory);
TILEPROBE_API void tileprobe_set_tiling_key(uint64_t key);
/// A KernelMetaType, or -1 for the kernel's own.
TILEPROBE_API void tileprobe_set_kernel_mode(int type);
TILEPROBE_API void tileprobe_enter_cpu_mode();
