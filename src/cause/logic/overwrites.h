#pragma once

#include "cause/logic/study.h"

namespace tileprobe::cause::logic {

/// The `clobbered-source` finding, if `reader` took `taken` from the very place where `wanted` had been.
std::optional<Finding> overwrite_of(const Program& program, const Event& reader, Id taken, Id wanted);

/// An op whose results some readers want, while others still need what it replaced.
std::optional<Explanation> overwritten_too_early(Study& study);

Finding overwrite_by(const Program& program, const Event& writer, const Event& victim, const Event& reader);

}  // namespace tileprobe::cause::logic
