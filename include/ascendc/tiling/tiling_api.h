// The host's tiling helpers for the high-level API.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
