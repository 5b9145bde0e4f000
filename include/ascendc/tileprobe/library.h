// The high-level vector API, and sorting. A build drops each declaration of library/ that the source does not name, so
// a kernel pays only for the calls that it makes. No header outside that folder may rely on one.
#pragma once

#include "tileprobe/library/layout_calls.h"
#include "tileprobe/library/maths.h"
#include "tileprobe/library/norms.h"
#include "tileprobe/library/quantisation.h"
#include "tileprobe/library/reductions.h"
#include "tileprobe/library/softmax.h"
#include "tileprobe/library/sorting.h"
#include "tileprobe/library/traits.h"
