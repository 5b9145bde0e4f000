#pragma once

#include "tileprobe/operator/context.h"
