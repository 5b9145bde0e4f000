#pragma once

#include "onboard/check/dumped.h"
#include "onboard/check/rerun.h"

namespace tileprobe::onboard {

/// Pairs the outputs of an args dump with what the tasks wrote here. A task is dumped with its whole tensors, so it is
/// judged only in the elements that it writes.
void place_task_outputs(const Rerun& rerun, Readings& readings);

}  // namespace tileprobe::onboard
