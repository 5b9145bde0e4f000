#pragma once

#include <functional>
#include <optional>
#include <string>

#include "trace/call_stack.h"

namespace tileprobe {

/// How a program ended.
struct Ending {
  int status = 0;       ///< As a shell gives it: 128 plus the number of a fatal signal.
  std::string failure;  ///< Empty if it returned or called exit.
  CallStack stack{};
};

/// Runs a program's code on a stack of its own, so that however it ends, we get control back with ours intact.
/// Crashes and uncaught exceptions become the Ending. SIGINT is passed on to its old handler, and ends the program.
/// One program runs at a time.
Ending run_on_fiber(const std::function<int()>& program, std::optional<double> timeout);

/// Whether this process is running a program. A forked child is not.
bool program_is_running();

/// From any thread of the running program.
[[noreturn]] void end_program(Ending ending);

/// Runs work of ours, which may call Python, back on our own stack. If it throws, the program is abandoned and
/// `run_on_fiber` throws that.
void off_fiber(const std::function<void()>& work);

}  // namespace tileprobe
