#pragma once

#include "ascendc/process/launch_process.h"

namespace tileprobe {

/// The forked side of a LaunchProcess. It sends a failure's text or none, the trace, and the written bytes.
[[noreturn]] void run_child(const NativeKernel& kernel, const LaunchRecord& record, const Intervention& intervention,
                            LaunchProcess::Purpose purpose, const Habits& habits, int channel);

}  // namespace tileprobe
