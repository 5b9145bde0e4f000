#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "trace/finding.h"

namespace tileprobe {

/// Return addresses in the user's compiled code, innermost first, then zeros. Cheap to take; turned into lines only
/// when a finding needs them.
using CallStack = std::array<std::uintptr_t, 12>;

/// Declares the shared object behind a dlopen handle to be the user's code, which keeps frame pointers and is never
/// unloaded. Frames in files under `own_headers`, or in system headers, are not the user's lines.
void register_user_code(void* handle, const std::string& own_headers);

/// Safe in a signal handler, as are the five below.
bool is_user_code(std::uintptr_t address);

/// Walks up from `frame`, the __builtin_frame_address(0) of a function that the user's code called, for as long as
/// the return addresses are the user's. That function must still be running: it may not reach this by a tail call.
CallStack stack_above(const void* frame);

/// The same for code that a signal interrupted, from the handler's third argument. It gives the user's frames also
/// where the signal came inside a library call (abort, memcpy).
CallStack stack_at_signal(const void* context);

/// The user's frames above the caller, whatever library code lies between. Much slower than `stack_above`.
CallStack stack_through_libraries();

std::uintptr_t instruction_at_signal(const void* context);

/// Whether reading this byte would not fault.
bool is_readable(const void* address);

/// The user's lines of each stack, innermost first, inlined frames included. Results are remembered, and one call
/// starts at most one addr2line for each shared object.
std::vector<std::vector<Location>> resolve(std::span<const CallStack> stacks);

std::optional<Location> innermost_line(const CallStack& stack);

}  // namespace tileprobe
