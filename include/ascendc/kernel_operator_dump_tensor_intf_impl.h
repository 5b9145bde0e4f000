#pragma once

#include "tileprobe/debug.h"
