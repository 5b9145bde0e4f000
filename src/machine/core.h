#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "machine/buffers.h"
#include "machine/lanes.h"
#include "machine/machine.h"
#include "machine/memory.h"
#include "machine/pipes.h"
#include "machine/values.h"
#include "numeric/cast.h"
#include "ops/elementwise.h"

namespace tileprobe {

struct CubeRegisters;
class RawFlow;
class ScalarFlow;

/// The control registers: state that outlasts the call which sets it.
struct Registers {
  Mask mask;
  Site mask_site = kNoSite;  ///< The explicit call that left the mask other than whole.
  std::optional<Op> atomic;
  DType atomic_dtype = DType::f32;
  Site atomic_site = kNoSite;
  Overflow overflow = Overflow::standard;
  Site overflow_site = kNoSite;
  bool casts_wrap = false;  ///< Casts to integers keep the low bits, and do not saturate.
  std::optional<std::uint64_t> pad_value;
  std::optional<Values> dequant_scale;
  std::array<std::byte, 16> compare_mask{};
  flow::IdMap compare_mask_ids;
  std::uint64_t reduction_result = 0;
  std::uint64_t extreme = 0;              ///< The last maximum or minimum, with its index in the high half.
  Values folded;                          ///< The last of either, with its id, while scalar code is followed.
  std::array<std::uint16_t, 4> merged{};  ///< What the last merge of sorted lists took from each.
};

/// A read of GM that is repeated while its core gets nowhere may be waiting for another core.
struct PollWatch {
  Site site = kNoSite;
  std::uint64_t progress = 0;
  std::int64_t repeats = 0;
  std::vector<const std::byte*> places;  ///< What it has read since the core last got anywhere.
};

/// One core, of either kind, while it runs one block.
class Core final : public Pipes {
 public:
  /// `ub` is the physical core's memory, of all spaces, whatever it holds.
  Core(Machine& machine, std::uint32_t id, GuardedMemory& ub);
  ~Core() override;

  /// The checks at the end of the kernel.
  void finish();

  [[nodiscard]] const std::string& call(Site site) const override { return machine.trace.sites.call(site); }

  /// Says that these bytes of UB, unless they are undefined anyway, hold what was meant for something else.
  void mark_leftovers(Site site, Range bytes);

  /// The addresses that a memory has. It holds garbage from the first time that this is asked.
  Range extent_of(Space space);
  /// Pretends that a memory reaches this address, after `fault` has said that it does not. Ends the core if that is
  /// hopeless.
  void grow(Space space, std::int64_t end, std::int32_t fault);

  [[nodiscard]] bool has_pipe(Pipe pipe) const {
    return pipe == Pipe::v ? !is_cube : is_cube || (pipe != Pipe::m && pipe != Pipe::mte1 && pipe != Pipe::fix);
  }

  /// Ends this core's run here, since hardware would not go on either.
  [[noreturn]] void stop();
  [[noreturn]] void unsupported(Site site, std::string what);

  static constexpr std::int64_t kLargestUb = facts(Space::ub).most_bytes;

  Machine& machine;
  const bool is_cube;
  const std::uint32_t block;
  const std::uint32_t sub_block;  ///< Which of its block's vector cores it is.
  GuardedMemory& ub_storage;
  Memory ub;  ///< With the other spaces behind it.
  UbLayout layout;
  Registers registers;
  std::shared_ptr<CubeRegisters> cube_registers;  ///< Null until a cube instruction needs them.
  std::vector<PollWatch> poll_watches;
  std::vector<std::pair<Region*, std::int64_t>> cached_lines;
  /// Where the last NaN or infinity that scalar code got hold of was born.
  Taint scalar_nonfinite = kClean;
  /// Set once scalar code has read the result of a fault: any NaN or infinity from then on may follow from that.
  Taint scalar_consequence = kClean;
  std::bitset<Scheduler::kStackBytes / kWordBytes> stack_words_written;
  std::uint32_t instructions = 0;
  std::uint64_t progress = 0;  ///< This core's part of Machine::progress.
  std::int64_t stray_accesses = 0;
  /// The element at which the last access that left its tensor began, and its fault.
  std::pair<std::int64_t, std::int32_t> last_overrun{0, -1};
  // Null unless the machine has habits.
  std::unique_ptr<ScalarFlow> scalars;
  std::unique_ptr<RawFlow> raw;
  std::vector<std::int64_t> executions;  ///< By site, while the launch is taped.
  void* user_data = nullptr;             ///< The front end's: for Ascend C, the TPipe.

 private:
  void add_unwritten(Space space, std::int64_t bytes);

  std::array<std::int64_t, kSpaceCount> sizes_{};
};

}  // namespace tileprobe
