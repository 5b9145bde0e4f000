#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "machine/guarded_memory.h"
#include "tensor/tensor.h"
#include "trace/call_stack.h"
#include "trace/intervention.h"

namespace tileprobe {

namespace ir {
struct Graph;
}
struct LaunchRecord;

inline constexpr std::uint32_t kMaxBlocks = 65535;

/// The bytes of a tensor at some moment. Launches may share one, so it is never changed once it is recorded.
using Snapshot = std::shared_ptr<std::byte>;

/// Global memory that a kernel may reach.
struct GmArgument {
  std::string name;  ///< The kernel's parameter.
  std::byte* data = nullptr;
  std::size_t bytes = 0;  ///< From the first element to the end of the last.
  std::optional<DType> dtype;
  Shape shape;
  bool contiguous = true;
  bool writable = true;
  /// Set for memory from aclrtMalloc or GmAlloc, which keeps its address. Other memory is moved between guards.
  std::shared_ptr<GuardedMemory> resident;
};

class Executable;

/// A kernel that is given two of its arguments the other way round.
struct SwappedArguments {
  std::string first;
  std::string second;
  std::shared_ptr<Executable> executable;
};

/// A kernel as its language runs it.
class Executable {
 public:
  virtual ~Executable() = default;

  /// The first run: sets the record's trace, and commits the writes. If a diagnosis may have to run the launch again,
  /// it has the device keep the inputs before it changes them.
  virtual void run(LaunchRecord& record) = 0;

  /// Runs silently on the inputs that were kept: the bytes of each tensor afterwards. Empty if the time runs out.
  [[nodiscard]] virtual std::vector<Snapshot> replay(const LaunchRecord& record,
                                                     const Intervention& intervention) const = 0;

  /// For each pair of arguments that nothing but their order tells apart; neighbours first.
  [[nodiscard]] virtual std::vector<SwappedArguments> with_swapped_arguments() const { return {}; }

  /// The innermost loop around a line, for a language whose loops are known only from the source.
  [[nodiscard]] virtual std::optional<Location> loop_around(const Location& /*line*/) const { return std::nullopt; }
};

/// A launch is a value: it can be run again after the test has moved on.
struct Launch {
  std::string kernel;
  std::uint32_t blocks = 1;
  bool auto_sync = true;
  /// They may overlap. A native program lists every live allocation, since a pointer may hide in a struct.
  std::vector<GmArgument> arguments;
  std::shared_ptr<Executable> executable;
  std::shared_ptr<const ir::Graph> graph;  ///< Null for a kernel that is native code.
  /// The launching line: known outright from Python, and as a stack from a native program.
  std::optional<Location> location;
  CallStack stack{};
};

}  // namespace tileprobe
