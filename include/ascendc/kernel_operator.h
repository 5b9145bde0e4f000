// Ascend C for the simulator. These headers only describe each call; its meaning and its checks are in the core.
#pragma once

#include "tileprobe/copy.h"
#include "tileprobe/cube/intrinsics.h"
#include "tileprobe/debug.h"
#include "tileprobe/elementwise.h"
#include "tileprobe/library.h"
#include "tileprobe/operators.h"
#include "tileprobe/queues.h"
#include "tileprobe/rearrange.h"
#include "tileprobe/reduce.h"
#include "tileprobe/scalar.h"
#include "tileprobe/sync.h"
#include "tileprobe/system.h"
#include "tileprobe/tensor_list.h"
#include "tileprobe/tiling.h"
