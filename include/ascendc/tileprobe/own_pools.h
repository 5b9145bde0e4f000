// A pool of the kernel's own making. It stands on a TBufPool, so it must place its buffers one after another.
#pragma once

#include "tileprobe/queues.h"

namespace AscendC {}

namespace tileprobe {

class OwnPool : public PoolHandle {
 public:
  explicit OwnPool(abi::Position position) { position_ = position; }

  void rewind() {
    next = end_ = static_cast<uint32_t>(abi::tileprobe_pool("InitBufPool", abi::PoolCall::start, id_, nullptr));
    buffers = 0;
  }

  /// Whether this is the first of a queue's buffers, which makes them all.
  bool place(uint32_t index, uint32_t address, uint32_t bytes) {
    if (address != end_) abi::tileprobe_unsupported("a pool that does not place its buffers one after another");
    end_ += bytes;
    return index == 0;
  }

  uint32_t next = 0;
  uint8_t buffers = 0;

 private:
  uint32_t end_ = 0;
};

}  // namespace tileprobe

#define EXTERN_IMPL_BUFPOOL(Pool, position, count)                              \
 public:                                                                        \
  static constexpr AscendC::TPosition poolPos = position;                       \
  mutable tileprobe::OwnPool tileprobe_own_pool{position};                      \
  void Init() {}                                                                \
  void Reset() { tileprobe_own_pool.Reset(), tileprobe_own_pool.rewind(); }     \
  AscendC::TBufHandle GetBufHandle(uint8_t /*index*/) { return nullptr; }       \
  uint32_t GetCurAddr() { return tileprobe_own_pool.next; }                     \
  void SetCurAddr(uint32_t address) { tileprobe_own_pool.next = address; }      \
  uint8_t GetCurBufSize() { return tileprobe_own_pool.buffers; }                \
  void SetCurBufSize(uint8_t buffers) { tileprobe_own_pool.buffers = buffers; } \
  static_assert((count) > 0)
