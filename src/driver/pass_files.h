#pragma once

#include "driver/pass_check.h"
#include "verify/verification.h"

namespace tileprobe::driver {

/// Adds a check to a verify folder: each pass's `Pass_NN_NAME/`, its rows and its lines of the log, and the stages.
void write_pass_files(const PassCheck& check, verify::Verification& verification);

}  // namespace tileprobe::driver
