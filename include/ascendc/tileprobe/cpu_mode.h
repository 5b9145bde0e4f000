// What tikicpulib.h calls.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "export.h"

TILEPROBE_API void* tileprobe_gm_alloc(size_t bytes);
TILEPROBE_API void tileprobe_gm_free(void* memory);
TILEPROBE_API void tileprobe_set_tiling_key(uint64_t key);
TILEPROBE_API void tileprobe_set_vector_mode(bool vector_cores_only);
TILEPROBE_API void tileprobe_enter_cpu_mode();
