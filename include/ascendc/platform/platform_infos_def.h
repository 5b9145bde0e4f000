#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tileprobe/platform.h"
