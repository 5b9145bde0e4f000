#pragma once

#include "cause/logic/study.h"

namespace tileprobe::cause::logic {

/// The step that follows a value which nothing uses, if the wrong samples pass through it and it is not known to agree
/// with the reference. It holds even where a second fault keeps every mend from working.
std::optional<Explanation> passed_over_value(Study& study);

}  // namespace tileprobe::cause::logic
