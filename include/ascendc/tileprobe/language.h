// What the Ascend C compiler adds to C++. Every source gets this file first, whether it includes anything or not.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "launch.h"
#include "qualifiers.h"

#define __aicore__
#define __host__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define GM_ADDR __gm__ uint8_t*
