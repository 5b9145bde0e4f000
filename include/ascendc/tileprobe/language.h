// What the Ascend C compiler adds to C++. Every source gets this file first, whether it includes anything or not.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tileprobe/builtins.h"
#include "tileprobe/launch.h"
#include "tileprobe/narrow.h"
#include "tileprobe/qualifiers.h"
#include "tileprobe/stubs.h"

// An Atlas A2. A source with cube kernels is compiled once for each kind of core.
#define __CCE_AICORE__ 220
#define __NPU_ARCH__ 2201
#ifdef TILEPROBE_FOR_CUBES
#define __DAV_C220_CUBE__ 1
#define __DAV_CUBE__ 1
#define SPLIT_CORE_CUBE
#else
#define __DAV_C220_VEC__ 1
#define __DAV_VEC__ 1
#define SPLIT_CORE_VEC
#endif

#define __aicore__
#define __host__
#define __forceinline__ inline
#define __BLOCK_LOCAL__
#define __tiling_data_ptr__
#define __kfc_workspace__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __schedmode__(mode)
#define GM_ADDR __gm__ uint8_t*
