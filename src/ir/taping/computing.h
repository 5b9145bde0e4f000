#pragma once

#include "ir/taping/scribe.h"

namespace tileprobe::ir {

/// Records a step that makes new numbers, and gives `twin` their ids. An operation that the tape has no kind for
/// becomes an opaque event.
void tape_computation(Step& step, Step& twin, Scribe& scribe);

}  // namespace tileprobe::ir
