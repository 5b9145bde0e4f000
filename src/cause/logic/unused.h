#pragma once

#include "cause/logic/study.h"

namespace tileprobe::cause::logic {

/// The step that follows a value which nothing uses, if the wrong samples pass through it and it is not known to agree
/// with the reference. It holds even where a second fault keeps every mend from working.
std::optional<Explanation> passed_over_value(Study& study);

/// A constant or an input is stored as it is, and comes right if it is combined with a value that nothing uses. No edit
/// of an op can find that, since no op lies behind the result.
std::optional<Explanation> unfinished_result(Study& study);

}  // namespace tileprobe::cause::logic
