#include "trace/call_stack.h"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <cerrno>

#include "trace/user_code.h"

namespace tileprobe {
namespace {

// What a frame pointer points at, on x86-64 and on aarch64.
struct Frame {
  const Frame* caller;
  std::uintptr_t return_address;
};

struct Registers {
  std::uintptr_t instruction = 0;
  const Frame* frame = nullptr;
  std::uintptr_t link = 0;  ///< The return address, if the function has not yet touched the stack.
};

#if defined(__x86_64__)
constexpr int kFramePointerColumn = 6;

Registers registers_of(const mcontext_t& machine) {
  const auto* top = reinterpret_cast<const std::uintptr_t*>(machine.gregs[REG_RSP]);
  return {static_cast<std::uintptr_t>(machine.gregs[REG_RIP]), reinterpret_cast<const Frame*>(machine.gregs[REG_RBP]),
          is_readable(top) ? *top : 0};
}
#elif defined(__aarch64__)
constexpr int kFramePointerColumn = 29;

Registers registers_of(const mcontext_t& machine) {
  return {machine.pc, reinterpret_cast<const Frame*>(machine.regs[29]), machine.regs[30]};
}
#endif

Registers registers_at(const void* context) {
  return registers_of(static_cast<const ucontext_t*>(context)->uc_mcontext);
}

// An overrun of a local array may have spoilt the chain.
bool may_follow(const Frame* frame, const Frame* caller) {
  constexpr std::uintptr_t kLargestFrame = std::uintptr_t{1} << 30;
  const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(caller) - reinterpret_cast<std::uintptr_t>(frame);
  return distance != 0 && distance < kLargestFrame && distance % alignof(Frame) == 0;
}

// After a fault nothing is trusted: each frame is probed before it is read.
CallStack probe_stack(std::uintptr_t innermost, const Frame* frame) {
  CallStack stack{innermost};
  for (std::size_t depth = 1; depth < stack.size(); ++depth, frame = frame->caller) {
    if (!is_readable(frame) || !is_readable(&frame->return_address) || !is_user_code(frame->return_address)) break;
    stack[depth] = frame->return_address;
  }
  return stack;
}

// Libraries keep no frame pointers, so their unwind tables lead the way to the user's innermost frame.
_Unwind_Reason_Code stop_in_user_code(_Unwind_Context* context, void* found) {
  if (!is_user_code(_Unwind_GetIP(context))) return _URC_NO_REASON;
  const auto* frame = reinterpret_cast<const Frame*>(_Unwind_GetGR(context, kFramePointerColumn));
  *static_cast<CallStack*>(found) = probe_stack(_Unwind_GetIP(context), frame);
  return _URC_END_OF_STACK;
}

}  // namespace

bool is_readable(const void* address) {
  // The kernel reads the new mask before it looks at the invalid operation, so the error tells, and nothing changes.
  const int saved = errno;
  const std::uintptr_t word = reinterpret_cast<std::uintptr_t>(address) & ~std::uintptr_t{7};
  const bool readable = word != 0 && syscall(SYS_rt_sigprocmask, ~0, word, nullptr, 8) != 0 && errno != EFAULT;
  errno = saved;
  return readable;
}

CallStack stack_above(const void* start) {
  CallStack stack{};
  const auto* frame = static_cast<const Frame*>(start);
  const UserCode* code = user_code_at(frame->return_address);
  if (code == nullptr) return stack;
  for (std::uintptr_t& address : stack) {
    address = frame->return_address;
    if (!may_follow(frame, frame->caller)) break;
    frame = frame->caller;
    // An extension's sources are libraries of their own.
    if (!code->holds(frame->return_address)) code = user_code_at(frame->return_address);
    if (code == nullptr) break;
  }
  return stack;
}

CallStack stack_through_libraries() {
  CallStack stack{};
  _Unwind_Backtrace(stop_in_user_code, &stack);
  return stack;
}

std::uintptr_t instruction_at_signal(const void* context) { return registers_at(context).instruction; }

CallStack stack_at_signal(const void* context) {
  const Registers registers = registers_at(context);
  // One is added since a stack holds return addresses, which stand for the instruction before them.
  if (is_user_code(registers.instruction)) return probe_stack(registers.instruction + 1, registers.frame);
  // The unwinder would itself fault after a call through a wild pointer.
  if (is_readable(reinterpret_cast<const void*>(registers.instruction))) {
    if (const CallStack stack = stack_through_libraries(); stack[0] != 0) return stack;
  }
  return is_user_code(registers.link) ? probe_stack(registers.link, registers.frame) : CallStack{};
}

}  // namespace tileprobe
