#pragma once

#include "cause/logic/study.h"

namespace tileprobe::cause::logic {

/// A reduction whose wrong elements come right when it goes on to the end of the data that it takes a part of. It needs
/// no reference.
std::optional<Explanation> short_reduction(Study& study);

}  // namespace tileprobe::cause::logic
