#pragma once

#include "cause/logic/study.h"

namespace tileprobe::cause::logic {

/// A reduction whose wrong elements come right when it runs across its lines, rather than along them.
std::optional<Explanation> wrong_axis(Study& study);

Finding axis_finding(const Program& program, const Event& event);

}  // namespace tileprobe::cause::logic
