#pragma once

#include "cause/logic/grafts.h"

namespace tileprobe::cause::logic {

/// The first step before a graft whose operands agree with the reference and whose results do not. It is a guess if
/// the two are written too differently to tell.
std::optional<Explanation> departure(Study& study, const Graft& graft);

}  // namespace tileprobe::cause::logic
