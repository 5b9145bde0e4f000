// The high-level vector API, and sorting.
#pragma once

#include "tileprobe/library/intrinsics.h"
#include "tileprobe/library/layout_calls.h"
#include "tileprobe/library/maths.h"
#include "tileprobe/library/norms.h"
#include "tileprobe/library/quantisation.h"
#include "tileprobe/library/reductions.h"
#include "tileprobe/library/softmax.h"
#include "tileprobe/library/sorting.h"
#include "tileprobe/library/traits.h"
#include "tileprobe/library/utilities.h"

// They have a namespace, so that a kernel may be called `vadd` too.
using namespace tileprobe::intrinsics;
