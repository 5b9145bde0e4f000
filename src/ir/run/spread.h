#pragma once

#include "ir/run/marks.h"
#include "ir/run/step.h"

namespace tileprobe::ir {

/// Marks the results of a step that computes, by its operation's `Spread`. Garbage goes wherever it may have had an
/// effect. The origin of a NaN or an infinity goes only where the result is not finite either, and a step that makes
/// one from finite operands is a new origin.
void spread_taint(Step& step);

/// Notes in garbage marks that a site has computed with them.
void mark_as_used(const Tensor& marks, Marks& table, Site site);

Mark worst_index_mark(const Step& step);

}  // namespace tileprobe::ir
