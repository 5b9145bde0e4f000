// Flags and barriers between the pipes of a core, and between cores.
#pragma once

#include "tileprobe/tensors.h"

namespace AscendC {

#define TILEPROBE_EVENT(from, to) from##_##to = 8 * PIPE_##from + PIPE_##to
#define TILEPROBE_EVENTS(a, b) TILEPROBE_EVENT(a, b), TILEPROBE_EVENT(b, a)
enum class HardEvent : uint8_t {
  TILEPROBE_EVENT(V, V),
  TILEPROBE_EVENTS(S, V),
  TILEPROBE_EVENTS(S, MTE2),
  TILEPROBE_EVENTS(S, MTE3),
  TILEPROBE_EVENTS(V, MTE2),
  TILEPROBE_EVENTS(V, MTE3),
  TILEPROBE_EVENTS(MTE2, MTE3),
  TILEPROBE_EVENTS(MTE1, MTE2),
  TILEPROBE_EVENTS(MTE1, MTE3),
  TILEPROBE_EVENTS(MTE1, M),
  TILEPROBE_EVENTS(MTE1, V),
  TILEPROBE_EVENTS(MTE2, M),
  TILEPROBE_EVENTS(M, V),
  TILEPROBE_EVENTS(M, S),
  TILEPROBE_EVENTS(M, FIX),
  TILEPROBE_EVENTS(FIX, S),
  TILEPROBE_EVENTS(FIX, MTE1),
  TILEPROBE_EVENTS(FIX, MTE2),
  TILEPROBE_EVENTS(FIX, MTE3),
  TILEPROBE_EVENT(FIX, FIX),
};
#undef TILEPROBE_EVENTS
#undef TILEPROBE_EVENT

using TEventID = int8_t;
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

template <HardEvent kEvent>
void SetFlag(int32_t id) {
  tileprobe::abi::tileprobe_flag("SetFlag", tileprobe::abi::FlagCall::set, static_cast<int>(kEvent), id);
}

template <HardEvent kEvent>
void WaitFlag(int32_t id) {
  tileprobe::abi::tileprobe_flag("WaitFlag", tileprobe::abi::FlagCall::wait, static_cast<int>(kEvent), id);
}

template <pipe_t kFrom, pipe_t kTo>
struct TQueSync {
  void SetFlag(TEventID id) { AscendC::SetFlag<static_cast<HardEvent>(8 * kFrom + kTo)>(id); }
  void WaitFlag(TEventID id) { AscendC::WaitFlag<static_cast<HardEvent>(8 * kFrom + kTo)>(id); }
};

template <pipe_t kPipe>
void PipeBarrier() {
  tileprobe::abi::tileprobe_barrier(kPipe);
}

/// Holds the scalar unit until earlier memory accesses have ended.
template <MemDsbT kWhich>
void DataSyncBarrier() {
  tileprobe::abi::tileprobe_barrier(PIPE_ALL);
}

template <bool kVectorCoresOnly = true>
void SyncAll() {
  using tileprobe::abi::CoreCall;
  tileprobe::abi::tileprobe_cores("SyncAll", kVectorCoresOnly ? CoreCall::sync_all : CoreCall::sync_both_kinds,
                                  PIPE_ALL, 0, 0, nullptr);
}

template <bool kVectorCoresOnly = true>
void SyncAll(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>& /*scratch*/, int32_t cores = 0) {
  tileprobe::abi::tileprobe_cores("SyncAll", tileprobe::abi::CoreCall::sync_all, PIPE_ALL, cores, 0, &workspace.place);
}

template <uint8_t kMode, pipe_t kPipe>
void CrossCoreSetFlag(uint16_t id) {
  tileprobe::abi::tileprobe_cores("CrossCoreSetFlag", tileprobe::abi::CoreCall::set_flag, kPipe, kMode, id, nullptr);
}

template <uint8_t kMode = 0, pipe_t kPipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t id) {
  tileprobe::abi::tileprobe_cores("CrossCoreWaitFlag", tileprobe::abi::CoreCall::wait_flag, kPipe, kMode, id, nullptr);
}

template <bool kVectorCoresOnly = true>
void IBSet(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>& /*scratch*/, int32_t block, int32_t id) {
  tileprobe::abi::tileprobe_cores("IBSet", tileprobe::abi::CoreCall::block_set, PIPE_ALL, block, id, &workspace.place);
}

template <bool kVectorCoresOnly = true>
void IBWait(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>& /*scratch*/, int32_t block,
            int32_t id) {
  tileprobe::abi::tileprobe_cores("IBWait", tileprobe::abi::CoreCall::block_wait, PIPE_ALL, block, id,
                                  &workspace.place);
}

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

/// One group of vector cores waits until each core of another has arrived.
template <PipeMode kMode>
class GroupBarrier {
 public:
  GroupBarrier(uint8_t* workspace, uint32_t arriving, uint32_t waiting) : arriving_(arriving), waiting_(waiting) {
    area_.address = workspace;
  }

  void Arrive(uint32_t member) { ask("Arrive", tileprobe::abi::CoreCall::group_arrive, member); }
  void Wait(uint32_t /*member*/) { ask("Wait", tileprobe::abi::CoreCall::group_wait, arriving_); }
  uint64_t GetWorkspaceLen() const { return uint64_t{arriving_ > waiting_ ? arriving_ : waiting_} * 512; }

 private:
  void ask(const char* call, tileprobe::abi::CoreCall what, uint32_t number) const {
    tileprobe::abi::tileprobe_cores(call, what, PIPE_MTE3, number, 0, &area_);
  }

  tileprobe::abi::Global area_;
  uint32_t arriving_;
  uint32_t waiting_;
};

inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& /*workspace*/,
                                          const LocalTensor<int32_t>& /*scratch*/) {
  tileprobe::abi::tileprobe_barrier(PIPE_ALL);
}

inline void NotifyNextBlock(const GlobalTensor<int32_t>& /*workspace*/, const LocalTensor<int32_t>& /*scratch*/) {
  tileprobe::abi::tileprobe_cores("NotifyNextBlock", tileprobe::abi::CoreCall::notify_next, PIPE_ALL, 0, 0, nullptr);
}

inline void WaitPreBlock(const GlobalTensor<int32_t>& /*workspace*/, const LocalTensor<int32_t>& /*scratch*/) {
  tileprobe::abi::tileprobe_cores("WaitPreBlock", tileprobe::abi::CoreCall::wait_previous, PIPE_ALL, 0, 0, nullptr);
}

}  // namespace AscendC

inline void set_flag(pipe_t from, pipe_t to, int32_t id) {
  tileprobe::abi::tileprobe_flag("set_flag", tileprobe::abi::FlagCall::set, 8 * from + to, id);
}

inline void wait_flag(pipe_t from, pipe_t to, int32_t id) {
  tileprobe::abi::tileprobe_flag("wait_flag", tileprobe::abi::FlagCall::wait, 8 * from + to, id);
}

inline void pipe_barrier(pipe_t pipe) { tileprobe::abi::tileprobe_barrier(pipe); }
