// The tiling templates of the Ascend 950, as far as host code that serves both chips names them in its headers.
#pragma once

#include "tileprobe/operator/utilities.h"

namespace Ops::Base {

struct EleBaseTilingData;
struct EleBaseTilingDataV2;

}  // namespace Ops::Base
