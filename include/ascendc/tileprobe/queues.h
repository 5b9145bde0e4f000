// TPipe and what it hands out: queues, plain buffers and pools. Also static tensors.
#pragma once

#include "tileprobe/sync.h"

namespace tileprobe {

/// What every queue is, whatever its position and depth.
class QueueHandle {
  template <typename T>
  using Tensor = AscendC::LocalTensor<T>;
  using Call = abi::QueueCall;

 public:
  QueueHandle(abi::Position from, abi::Position to, int32_t depth) : from_(from), to_(to), depth_(depth) {}

  template <typename T>
  Tensor<T> AllocTensor() {
    return Tensor<T>(take("AllocTensor", Call::alloc, {}));
  }

  template <typename T>
  void AllocTensor(Tensor<T>& tensor) {
    tensor = AllocTensor<T>();
  }

  template <typename T>
  bool EnQue(const Tensor<T>& tensor) {
    return ask("EnQue", Call::enqueue, tensor.place) != 0;
  }

  template <abi::Position kFrom, abi::Position kTo, typename T>
  bool EnQue(const Tensor<T>& tensor) {
    return ask("EnQue", Call::enqueue, tensor.place, kFrom, kTo) != 0;
  }

  template <typename T>
  Tensor<T> DeQue() {
    return Tensor<T>(take("DeQue", Call::dequeue, {}));
  }

  template <abi::Position kFrom, abi::Position kTo, typename T>
  Tensor<T> DeQue() {
    return DeQue<T>();
  }

  template <typename T>
  void DeQue(Tensor<T>& tensor) {
    tensor = Tensor<T>(take("DeQue", Call::dequeue, tensor.place));
  }

  template <typename T>
  void FreeTensor(const Tensor<T>& tensor) {
    ask("FreeTensor", Call::free, tensor.place);
  }

  void FreeAllEvent() { ask("FreeAllEvent", Call::free_events, {}); }
  int32_t GetTensorCountInQue() { return static_cast<int32_t>(ask("GetTensorCountInQue", Call::count, {})); }
  bool HasTensorInQue() { return GetTensorCountInQue() > 0; }
  bool VacantInQue() { return ask("VacantInQue", Call::vacant, {}) != 0; }
  bool HasIdleBuffer() { return ask("HasIdleBuffer", Call::idle, {}) != 0; }

  // For the pools of own_pools.h.
  void InitStartBufHandle(uint8_t* /*handle*/, uint8_t count, uint32_t /*bytes*/) { announced_ = count; }
  template <typename Pool>
  void InitBufHandle(Pool* pool, uint32_t index, uint8_t* /*handle*/, uint32_t address, uint32_t bytes) {
    if (pool->tileprobe_own_pool.place(index, address, bytes))
      pool->tileprobe_own_pool.InitBuffer(*this, announced_, bytes);
  }

 private:
  friend class PoolHandle;

  int64_t ask(const char* call, Call what, abi::Local place, abi::Position from = abi::Position::MAX,
              abi::Position to = abi::Position::MAX) const {
    return abi::tileprobe_queue(call, what, id_, place, from, to);
  }

  LocalHandle take(const char* call, Call what, abi::Local place) const {
    LocalHandle tensor;
    tensor.place = place;
    tensor.position = from_ == abi::Position::GM || to_ == abi::Position::TSCM ? to_ : from_;
    tensor.bytes = abi::tileprobe_queue(call, what, id_, tensor.place, abi::Position::MAX, abi::Position::MAX);
    return tensor;
  }

  abi::Position from_;
  abi::Position to_;
  int32_t depth_;
  uint8_t announced_ = 0;
  uint32_t id_ = 0;
};

/// What every TBuf is.
class BufferHandle {
  template <typename T>
  using Tensor = AscendC::LocalTensor<T>;

 public:
  explicit BufferHandle(abi::Position position) : position_(position) {}

  template <typename T>
  Tensor<T> Get() {
    return Tensor<T>(view("Get", 0, -1));
  }

  template <typename T>
  Tensor<T> Get(uint32_t count) {
    return Tensor<T>(view("Get", 0, count * kBitsOf<T> / 8));
  }

  template <typename T>
  Tensor<T> GetWithOffset(uint32_t count, uint32_t byte_offset) {
    return Tensor<T>(view("GetWithOffset", byte_offset, count * kBitsOf<T> / 8));
  }

  // A TBuf takes the queue calls too, and they order nothing.
  template <typename T>
  Tensor<T> AllocTensor() {
    return Get<T>();
  }

  template <typename T>
  Tensor<T> DeQue() {
    return Get<T>();
  }

  template <typename T>
  void EnQue(const Tensor<T>& /*tensor*/) {}

  template <typename T>
  void FreeTensor(const Tensor<T>& /*tensor*/) {}

  void InitStartBufHandle(uint8_t* /*handle*/, uint8_t /*count*/, uint32_t /*bytes*/) {}
  template <typename Pool>
  void InitBufHandle(Pool* pool, uint32_t index, uint8_t* /*handle*/, uint32_t address, uint32_t bytes) {
    if (pool->tileprobe_own_pool.place(index, address, bytes)) pool->tileprobe_own_pool.InitBuffer(*this, bytes);
  }

 private:
  friend class PoolHandle;

  LocalHandle view(const char* call, int64_t offset, int64_t bytes) const {
    LocalHandle tensor;
    tensor.position = position_;
    tensor.bytes = abi::tileprobe_view_buffer(call, id_, offset, bytes, tensor.place);
    return tensor;
  }

  abi::Position position_;
  uint32_t id_ = 0;
};

/// What TPipe and TBufPool have in common.
class PoolHandle {
 public:
  bool InitBuffer(QueueHandle& queue, int64_t count, uint32_t bytes) {
    queue.id_ = abi::tileprobe_make_queue(id_, queue.from_, queue.to_, queue.depth_, count, bytes);
    return true;
  }

  bool InitBuffer(BufferHandle& buffer, uint32_t bytes) {
    buffer.id_ = abi::tileprobe_make_buffer(id_, buffer.position_, bytes);
    return true;
  }

  bool InitBufPool(PoolHandle& pool, uint32_t bytes) {
    pool.id_ = abi::tileprobe_open_pool(id_, pool.position_, bytes, 0);
    return true;
  }

  bool InitBufPool(PoolHandle& pool, uint32_t bytes, PoolHandle& shared) {
    pool.id_ = abi::tileprobe_open_pool(id_, pool.position_, bytes, shared.id_);
    return true;
  }

  template <typename Pool, typename... Shared, typename = decltype(&Pool::tileprobe_own_pool)>
  bool InitBufPool(Pool& pool, uint32_t bytes, Shared&... shared) {
    InitBufPool(pool.tileprobe_own_pool, bytes, shared.tileprobe_own_pool...);
    pool.tileprobe_own_pool.rewind();
    return true;
  }

  void Reset() { abi::tileprobe_pool("Reset", abi::PoolCall::reset, id_, nullptr); }

 protected:
  abi::Position position_ = abi::Position::VECCALC;
  uint32_t id_ = 0;
};

}  // namespace tileprobe

namespace AscendC {

template <TPosition kFrom, TPosition kTo, int32_t kDepth, auto kConfig = 0>
struct TQueBind : tileprobe::QueueHandle {
  TQueBind() : QueueHandle(kFrom, kTo, kDepth) {}
};

template <TPosition kPosition, int32_t kDepth, auto kConfig = 0>
struct TQue : TQueBind<kPosition == TPosition::VECIN ? TPosition::GM : kPosition,
                       kPosition == TPosition::VECOUT ? TPosition::GM : kPosition, kDepth, kConfig> {};

template <TPosition kFrom, int32_t kDepth = 1, auto kConfig = 0>
using TSCM = TQueBind<kFrom, TPosition::TSCM, kDepth, kConfig>;

template <TPosition kPosition = TPosition::LCM>
struct TBuf : tileprobe::BufferHandle {
  TBuf() : BufferHandle(kPosition) {}
};

template <TPosition kPosition, uint32_t kBufferCount = 4>
struct TBufPool : tileprobe::PoolHandle {
  TBufPool() { position_ = kPosition; }
};

class TPipe : public tileprobe::PoolHandle {
  using FlagCall = tileprobe::abi::FlagCall;
  using PoolCall = tileprobe::abi::PoolCall;

 public:
  TPipe() { Init(); }
  TPipe(const TPipe&) = delete;
  TPipe& operator=(const TPipe&) = delete;
  ~TPipe() { Destroy(); }

  void Init() {
    close(PoolCall::close_without_barrier);
    id_ = static_cast<uint32_t>(tileprobe::abi::tileprobe_pool("TPipe", PoolCall::open, 0, this));
  }

  void Destroy() { close(PoolCall::close); }
  void DestroyWithoutPipeAll() { close(PoolCall::close_without_barrier); }

  /// A place in GM for tensors that UB has no room for. Its copies order themselves, and their offsets count elements.
  template <typename T>
  void InitSpmBuffer(const GlobalTensor<T>& workspace, int32_t bytes) {
    spill_area_.SetGlobalBuffer(reinterpret_cast<uint8_t*>(workspace.GetPhyAddr()), bytes);
  }

  template <typename T, typename Extent>
  void WriteSpmBuffer(const LocalTensor<T>& tensor, const Extent& extent, int32_t offset = 0) {
    order<HardEvent::V_MTE3, HardEvent::MTE2_MTE3>();
    DataCopy(spill_area_.ReinterpretCast<T>()[offset], tensor, extent);
    order<HardEvent::MTE3_V, HardEvent::MTE3_MTE2>();
  }

  template <typename T, typename Extent>
  void ReadSpmBuffer(const LocalTensor<T>& tensor, const Extent& extent, int32_t offset = 0) {
    order<HardEvent::V_MTE2, HardEvent::MTE3_MTE2>();
    DataCopy(tensor, spill_area_.ReinterpretCast<T>()[offset], extent);
    order<HardEvent::MTE2_V, HardEvent::MTE2_MTE3>();
  }

  TEventID FetchEventID(HardEvent event) { return flag("FetchEventID", FlagCall::fetch_id, event, 0); }

  template <HardEvent kEvent>
  TEventID FetchEventID() {
    return FetchEventID(kEvent);
  }

  template <HardEvent kEvent>
  TEventID AllocEventID() {
    return flag("AllocEventID", FlagCall::allocate_id, kEvent, 0);
  }

  template <HardEvent kEvent>
  void ReleaseEventID(TEventID id) {
    flag("ReleaseEventID", FlagCall::release_id, kEvent, id);
  }

 private:
  static TEventID flag(const char* call, FlagCall what, HardEvent event, int64_t id) {
    return static_cast<TEventID>(tileprobe::abi::tileprobe_flag(call, what, static_cast<int>(event), id));
  }

  template <HardEvent... kEvents>
  void order() {
    ((SetFlag<kEvents>(FetchEventID(kEvents)), WaitFlag<kEvents>(FetchEventID(kEvents))), ...);
  }

  void close(PoolCall how) {
    if (id_ != 0) tileprobe::abi::tileprobe_pool("Destroy", how, id_, this);
    id_ = 0;
  }

  GlobalTensor<uint8_t> spill_area_;
};

template <Hardware kMemory = Hardware::UB>
class LocalMemAllocator {
  static constexpr TPosition kDefault = kMemory == Hardware::UB       ? TPosition::VECCALC
                                        : kMemory == Hardware::L0A    ? TPosition::A2
                                        : kMemory == Hardware::L0B    ? TPosition::B2
                                        : kMemory == Hardware::L0C    ? TPosition::CO1
                                        : kMemory == Hardware::BIAS   ? TPosition::C2
                                        : kMemory == Hardware::FIXBUF ? TPosition::C2PIPE2GM
                                                                      : TPosition::A1;

 public:
  template <TPosition kPosition, typename T>
  LocalTensor<T> Alloc(uint32_t count) {
    LocalTensor<T> tensor;
    tensor.position = kPosition;
    tensor.place.address = next_;
    tensor.SetSize(count);
    tileprobe::abi::tileprobe_place("Alloc", kPosition, tensor.bytes, true, tensor.place);
    next_ += tensor.GetLength();
    return tensor;
  }

  template <TPosition kPosition, typename T, uint32_t kCount>
  LocalTensor<T> Alloc() {
    return Alloc<kPosition, T>(kCount);
  }

  template <typename T>
  LocalTensor<T> Alloc(uint32_t count) {
    return Alloc<kDefault, T>(count);
  }

  template <typename T, uint32_t kCount>
  LocalTensor<T> Alloc() {
    return Alloc<kDefault, T>(kCount);
  }

  uint32_t GetCurAddr() const { return next_; }

 private:
  uint32_t next_ = 0;
};

/// The UB that InitBuffer has left over.
template <typename T, TPosition kPosition>
bool PopStackBuffer(LocalTensor<T>& tensor) {
  tensor.bytes = tileprobe::abi::tileprobe_rest_of_ub(tensor.place);
  return true;
}

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() {
  return reinterpret_cast<AscendC::TPipe*>(
      tileprobe::abi::tileprobe_pool("GetTPipePtr", tileprobe::abi::PoolCall::current, 0, nullptr));
}

namespace AscendC {
using ::GetTPipePtr;
}
