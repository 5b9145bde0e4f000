#pragma once

#include <csignal>
#include <string_view>

#include "machine/instruction.h"
#include "tileprobe/abi.h"

namespace tileprobe {

/// The launch that this process runs. It is a forked child's, and signal handlers read it.
struct Running {
  Machine* machine = nullptr;
  std::uint64_t tiling_key = 0;
  /// While the simulator's own code runs, its state must not be left half changed.
  volatile std::sig_atomic_t in_simulator = 0;
  volatile std::sig_atomic_t must_stop = 0;
};
extern Running running;

/// Gives control to a core's kernel code.
void enter_kernel(const Core& core);

/// One call from the kernel into the simulator, for as long as it lasts.
class Call {
 public:
  /// Refuses a call from host code.
  /// `read` is the address, if the call announces a read through a raw pointer.
  explicit Call(std::string_view name, const void* frame = __builtin_frame_address(0), const void* read = nullptr);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { enter_kernel(core); }

  Core& core;
  const Site site;
};

inline bool in_kernel() { return running.machine != nullptr && running.machine->core() != nullptr; }

DType dtype_of(abi::Type type);
Local operand_of(const abi::Local& local);
Global operand_of(const abi::Global& global);

/// Whether it lies in a memory of the other kind of core. A call on such a tensor does nothing.
bool is_foreign(const Core& core, const Local& operand);

/// Whether a vector core makes the call. A launch that starts none gets a note.
bool is_on_vector(const Call& call);

/// Reports a value that does not fit its field in hardware, and gives what is left of it.
std::int64_t fit(Instruction& instruction, std::string_view what, std::int64_t value, std::int64_t largest);

/// Reports a count or a length that no buffer could hold. `unit` is "elements" or "bytes".
void report_impossible_length(Instruction& instruction, std::int64_t length, std::string_view unit);

}  // namespace tileprobe
