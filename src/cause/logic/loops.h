#pragma once

#include "cause/logic/program.h"

namespace tileprobe::cause::logic {

/// The head of the innermost loop around an event, or around a call that led to it. Loops leave no trace on the tape,
/// so this goes by the indentation of the source. It only places a finding, and never makes one.
std::optional<Location> loop_around(const Program& program, const Event& event);

}  // namespace tileprobe::cause::logic
