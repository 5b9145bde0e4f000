// What the Ascend C compiler adds to C++. Every source gets this file first, whether it includes anything or not.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tileprobe/builtins.h"
#include "tileprobe/launch.h"
#include "tileprobe/narrow.h"
#include "tileprobe/qualifiers.h"

// The vector core of an Atlas A2.
#define __CCE_AICORE__ 220
#define __NPU_ARCH__ 2201
#define __DAV_C220_VEC__
#define __DAV_VEC__

#define __aicore__
#define __host__
#define __forceinline__ inline
#define __BLOCK_LOCAL__
#define __tiling_data_ptr__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define GM_ADDR __gm__ uint8_t*
