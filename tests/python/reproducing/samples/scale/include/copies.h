#pragma once

#include "kernel_operator.h"

constexpr uint32_t kTile = TILE;
