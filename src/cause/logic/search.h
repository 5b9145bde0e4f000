#pragma once

#include "cause/logic/study.h"

namespace tileprobe::cause::logic {

/// The faults that account for a study's wrong samples: one if one does, and otherwise as few as it can find.
std::vector<Explanation> explain(Study& study);

}  // namespace tileprobe::cause::logic
