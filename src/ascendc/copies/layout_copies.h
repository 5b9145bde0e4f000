#pragma once

#include "ascendc/calls/call.h"

namespace tileprobe {

/// DataCopy between two memories of a core, if one of them is not UB.
void copy_between_spaces(const Call& call, const Local& target, const Local& source, const abi::Copy& copy);

}  // namespace tileprobe
