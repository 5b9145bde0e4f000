#pragma once

#include <string>

#include "ascendc/process/kernel.h"
#include "trace/call_stack.h"

namespace tileprobe {

/// The second step of a launch, after `tileprobe_push_launch`. `arguments` has the address of each.
void launch_configured(const Kernel& kernel, const void* const* arguments);

/// Ends host code that would not have built with the vendor's compiler.
[[noreturn]] void stop_program(std::string why, const CallStack& stack);

}  // namespace tileprobe
