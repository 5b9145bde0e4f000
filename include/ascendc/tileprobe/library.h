// The high-level vector API, and sorting.
#pragma once

#include "tileprobe/library/layout_calls.h"
#include "tileprobe/library/maths.h"
#include "tileprobe/library/norms.h"
#include "tileprobe/library/quantisation.h"
#include "tileprobe/library/reductions.h"
#include "tileprobe/library/softmax.h"
#include "tileprobe/library/sorting.h"
#include "tileprobe/library/traits.h"
