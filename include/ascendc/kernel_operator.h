// Ascend C for the simulator. These headers only describe each call; its meaning and its checks are in the core.
#pragma once

#include "tileprobe/copy.h"
#include "tileprobe/debug.h"
#include "tileprobe/elementwise.h"
#include "tileprobe/operators.h"
#include "tileprobe/own_pools.h"
#include "tileprobe/queues.h"
#include "tileprobe/rearrange.h"
#include "tileprobe/reduce.h"
#include "tileprobe/scalar.h"
#include "tileprobe/slices.h"
#include "tileprobe/sync.h"
#include "tileprobe/system.h"
#include "tileprobe/tensor_list.h"
#include "tileprobe/tiling.h"

// A build drops each declaration of these that nothing after it names, so a kernel pays only for the calls it makes.
#include "tileprobe/cube/dumps.h"
#include "tileprobe/cube/intrinsics.h"
#include "tileprobe/library.h"
