#pragma once

#include <cstdint>
#include <string_view>

#include "trace/finding.h"

namespace tileprobe {

/// One mistake often trips several checks of a family. Those with the same subject are folded into the first.
enum class Family : std::uint8_t { memory, order, cores, alone };

/// One thing that the machine looks for. docs/checks.md describes each by its code.
struct Check {
  std::string_view code;
  Cause cause;
  Family family = Family::alone;
  bool is_note = false;  ///< Risky, but no fault by itself.
  double risk = 1;       ///< Notes are ranked by it.
};

namespace check {

constexpr Check note(std::string_view code, Cause cause, double risk = 1) {
  return {code, cause, Family::alone, true, risk};
}

inline constexpr Check kBufferOverrun{"buffer-overrun", Cause::out_of_bounds, Family::memory};
inline constexpr Check kTensorOverrun{"tensor-overrun", Cause::out_of_bounds, Family::memory};
inline constexpr Check kStrayAddress{"stray-address", Cause::out_of_bounds, Family::memory};
inline constexpr Check kMisaligned{"misaligned-address", Cause::misaligned, Family::memory};
inline constexpr Check kImpossibleLength{"impossible-length", Cause::wrong_length, Family::memory};
inline constexpr Check kPrecondition{"precondition", Cause::api_misuse, Family::memory};
inline constexpr Check kCapacity{"capacity", Cause::buffer_capacity, Family::memory};
inline constexpr Check kMissingType{"no-such-instruction", Cause::api_misuse};
inline constexpr Check kOverlap{"operand-overlap", Cause::clobbered_source};
inline constexpr Check kReadOnly{"read-only-argument", Cause::argument_mismatch};
inline constexpr Check kZeroDivisor{"zero-divisor", Cause::domain};
inline constexpr Check kResultType{"result-type", Cause::argument_mismatch};
inline constexpr Check kGarbageAddress{"garbage-address", Cause::uninitialized, Family::memory};
inline constexpr Check kIndexOutOfRange{"index-out-of-range", Cause::out_of_bounds, Family::memory};

inline constexpr Check kPipeRace{"pipe-race", Cause::missing_sync, Family::order};
inline constexpr Check kStaleCache{"stale-cache", Cause::missing_sync, Family::cores};
inline constexpr Check kQueueState{"queue-state", Cause::queue_misuse, Family::order};
inline constexpr Check kUseAfterFree{"use-after-free", Cause::queue_misuse, Family::order};
inline constexpr Check kUnpairedFlag{"unpaired-flag", Cause::queue_misuse, Family::order};
inline constexpr Check kDeadlock{"deadlock", Cause::queue_misuse, Family::order};
inline constexpr Check kCoreRace{"core-race", Cause::core_overlap, Family::cores};
inline constexpr Check kIterationRace{"iteration-race", Cause::core_overlap, Family::cores};
inline constexpr Check kSharedLine{"shared-cache-line", Cause::core_overlap, Family::cores};

inline constexpr Check kCrash{"crash", Cause::crash};
inline constexpr Check kHang{"hang", Cause::crash};

inline constexpr Check kRoundedDown = note("rounded-down", Cause::misaligned);
inline constexpr Check kBeyondDeclared = note("beyond-declared-size", Cause::out_of_bounds);
inline constexpr Check kBlockOverread = note("block-overread", Cause::out_of_bounds);
inline constexpr Check kViewOverread = note("view-overread", Cause::out_of_bounds);
inline constexpr Check kSameValues = note("same-values", Cause::core_overlap);
inline constexpr Check kUndefinedOverlap = note("undefined-overlap", Cause::clobbered_source);
inline constexpr Check kUnreadLoad = note("unread-load", Cause::clobbered_source);
inline constexpr Check kLeak = note("leak", Cause::queue_misuse);
inline constexpr Check kUsedInQueue = note("used-in-queue", Cause::queue_misuse);
inline constexpr Check kSkipsQueue = note("skips-queue", Cause::missing_sync);
inline constexpr Check kFlagId = note("flag-id", Cause::queue_misuse);
inline constexpr Check kOwnLine = note("copy-into-dirty-line", Cause::missing_sync);
inline constexpr Check kStateLeft = note("state-left", Cause::api_misuse);
inline constexpr Check kSharedTemporary = note("shared-temporary", Cause::core_overlap);
inline constexpr Check kNoPromise = note("no-promise", Cause::api_misuse);
inline constexpr Check kWrappedScalar = note("wrapped-scalar", Cause::integer_overflow);
inline constexpr Check kFullBarrier = note("full-barrier", Cause::missing_sync, 0.1);
inline constexpr Check kDebugOutput = note("debug-output", Cause::api_misuse, 0.05);
inline constexpr Check kNoEffect = note("no-effect", Cause::api_misuse);

}  // namespace check
}  // namespace tileprobe
