#pragma once

#include "tileprobe/torch/all.h"
