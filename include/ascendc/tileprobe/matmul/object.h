// The calls of a Matmul object.
#pragma once

#include "tileprobe/matmul/config.h"
#include "tileprobe/queues.h"
#include "tileprobe/system.h"

namespace tileprobe {

template <typename T>
abi::MatrixPlace matrix_at(const AscendC::GlobalTensor<T>& tensor) {
  return {abi::MatrixPlace::Form::global, tensor.place};
}

inline abi::MatrixPlace matrix_at(const LocalHandle& tensor) {
  return {abi::MatrixPlace::Form::local, {}, tensor.place, tensor.bytes};
}

inline abi::MatrixPlace matrix_of_bits(uint64_t bits) { return {abi::MatrixPlace::Form::scalar, {}, {}, 0, bits}; }

/// What a configuration fixes takes the place of what the kernel is given.
inline void fix_tiling(TCubeTiling& /*tiling*/, const MatmulConfig& /*config*/) {}
inline void fix_tiling(TCubeTiling& tiling, const MatmulApiStaticTiling& fixed) {
#define TILEPROBE_FIELD(name) tiling.name = fixed.name == -1 ? tiling.name : fixed.name;
  TILEPROBE_CUBE_TILING_FIELDS(TILEPROBE_FIELD)
#undef TILEPROBE_FIELD
}

template <class Matrix>
inline constexpr abi::MatrixKind kMatrixKind{kTypeOf<typename Matrix::T>, Matrix::format, Matrix::layout,
                                             Matrix::isTrans};

template <bool kIsClient, class A, class B, class C, class Bias, const auto& kConfig, class Callbacks,
          MATMUL_POLICY_TEMPLATE_OF(PolicyOf)>
class MatmulCalls {
  template <typename T>
  using Global = AscendC::GlobalTensor<T>;
  template <typename T>
  using Local = AscendC::LocalTensor<T>;
  using Input = abi::MatmulInput;
  using Policy = PolicyOf<kConfig, MatmulCalls, A, B, C, Bias>;
  static constexpr MatmulConfig kOptions = AscendC::ToMatmulConfig(kConfig);

 public:
  using AType = A;
  using BType = B;
  using CType = C;
  using BiasType = Bias;
  using SrcAT = typename A::T;
  using SrcBT = typename B::T;
  using SrcT = SrcAT;
  using DstT = typename C::T;
  using BiasT = typename Bias::T;

  /// With two masters, the cube core runs the kernel's code as well, and its calls are the ones that count.
  static constexpr bool tileprobe_is_served = kIsClient && !kOptions.enableMixDualMaster;

  MatmulCalls() = default;
  ~MatmulCalls() {
    if (object_.number != 0) abi::tileprobe_matmul_close(object_);
  }

  void Init(const TCubeTiling* given, AscendC::TPipe* /*pipe*/ = nullptr, const char* call = "Init") {
    if (!std::is_same_v<Policy, typename Policy::TileprobeSelf>)
      abi::tileprobe_unsupported("a MatmulPolicy of the kernel's own");
    if (Callbacks::DataCopyOutPtr != nullptr)
      abi::tileprobe_unsupported("a Matmul callback that copies the results out");
    TCubeTiling tiling;
    if (given != nullptr) tiling = *given;
    fix_tiling(tiling, kConfig);
    abi::tileprobe_matmul_open(call, object_, tiling);
  }

  void SetOrgShape(int m, int n, int k) { abi::tileprobe_matmul_original(object_, m, n, k, k, 0); }
  void SetOrgShape(int m, int n, int ka, int kb, int n_of_c = 0) {
    abi::tileprobe_matmul_original(object_, m, n, ka, kb, n_of_c);
  }
  void SetSingleShape(int m, int n, int k) { abi::tileprobe_matmul_single("SetSingleShape", object_, m, n, k); }
  void SetTail(int m = -1, int n = -1, int k = -1) { abi::tileprobe_matmul_single("SetTail", object_, m, n, k); }

  void SetTensorA(const Global<SrcAT>& a, bool transposed = false) { give("SetTensorA", Input::a, a, transposed); }
  void SetTensorA(const Local<SrcAT>& a, bool transposed = false) { give("SetTensorA", Input::a, a, transposed); }
  void SetTensorA(SrcAT a) { give_bits("SetTensorA", Input::a, bits_of_value(a)); }
  void SetTensorB(const Global<SrcBT>& b, bool transposed = false) { give("SetTensorB", Input::b, b, transposed); }
  void SetTensorB(const Local<SrcBT>& b, bool transposed = false) { give("SetTensorB", Input::b, b, transposed); }
  void SetTensorB(SrcBT b) { give_bits("SetTensorB", Input::b, bits_of_value(b)); }
  void SetSparseIndex(const Global<uint8_t>& index) { give("SetSparseIndex", Input::sparse_index, index); }

  void SetBias(const Global<BiasT>& bias) {
    if (kOptions.enableSetBias) give("SetBias", Input::bias, bias);
  }
  void SetBias(const Local<BiasT>& bias) {
    if (kOptions.enableSetBias) give("SetBias", Input::bias, bias);
  }
  void DisableBias() { abi::tileprobe_matmul_give("DisableBias", object_, Input::bias, {}, false); }
  void ClearBias() { DisableBias(); }

  void SetQuantScalar(uint64_t factor) { give_bits("SetQuantScalar", Input::scales, factor); }
  void SetQuantVector(const Global<uint64_t>& factors) { give("SetQuantVector", Input::scales, factors); }
  void SetQuantVector(const Local<uint64_t>& factors) { give("SetQuantVector", Input::scales, factors); }
  void SetHF32(bool rounds = false, int32_t mode = 0) { abi::tileprobe_matmul_hf32(object_, rounds, mode == 1); }

  template <typename T>
  void SetWorkspace(const Global<T>& workspace) {
    workspace_ = workspace.template ReinterpretCast<DstT>();
    give("SetWorkspace", Input::workspace, workspace_);
  }
  template <typename T>
  void SetWorkspace(const T* address, int /*count*/) {
    Global<T> workspace;
    workspace.SetGlobalBuffer(const_cast<T*>(address));
    SetWorkspace(workspace);
  }
  /// This chip needs none.
  void SetLocalWorkspace(const Local<uint8_t>& /*scratch*/) {}

  void SetUserDefInfo(uint64_t info) { user_info_ = info; }
  void SetSelfDefineData(uint64_t data) { user_data_ = data; }
  void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
  uint8_t GetSubBlockIdx() const { return sub_block_ < 0 ? AscendC::GetSubBlockIdx() : sub_block_; }
  void SetBatchNum(int32_t of_a, int32_t of_b) { batches_ = {of_a, of_b}; }

  template <bool kSync = true>
  bool Iterate(bool adds_to_last = false) {
    stage("Iterate");
    return abi::tileprobe_matmul_next(object_, adds_to_last, kSync, {});
  }
  template <bool kSync = true, typename T>
  bool Iterate(bool adds_to_last, const Local<T>& sums) {
    stage("Iterate");
    return abi::tileprobe_matmul_next(object_, adds_to_last, true, matrix_at(sums));
  }

  template <bool kSync = true, bool kPads = false>
  void GetTensorC(const Local<DstT>& c, uint8_t atomic = 0, bool sequential = false) {
    abi::tileprobe_matmul_take("GetTensorC", object_, {matrix_at(c), atomic, sequential, kSync});
  }
  template <bool kSync = true>
  void GetTensorC(const Global<DstT>& c, uint8_t atomic = 0, bool sequential = false) {
    abi::tileprobe_matmul_take("GetTensorC", object_, {matrix_at(c), atomic, sequential, kSync});
  }
  template <bool kSync = true>
  void GetTensorC(const Global<DstT>& c, const Local<DstT>& copy, uint8_t atomic = 0, bool sequential = false) {
    abi::tileprobe_matmul_take("GetTensorC", object_, {matrix_at(c), atomic, sequential, kSync});
    abi::tileprobe_matmul_take("GetTensorC", object_, {matrix_at(copy), 0, sequential, kSync});
  }
  template <bool kSync = true>
  Global<DstT> GetTensorC(uint8_t /*atomic*/ = 0, bool /*sequential*/ = false) {
    return workspace_[abi::tileprobe_matmul_take("GetTensorC", object_, {})];
  }
  void AsyncGetTensorC(const Local<DstT>& c) { GetTensorC<false>(c); }
  void WaitGetTensorC() { abi::tileprobe_matmul_wait("WaitGetTensorC", true); }

  /// A call that is `fake` only keeps two vector cores in step.
  template <bool kSync = true>
  void IterateAll(const Global<DstT>& c, uint8_t atomic = 0, bool sequential = false, bool will_wait = false,
                  bool fake = false) {
    // Where cores work as one, the first vector core or the cube core computes for all, between two meetings.
    const bool is_paired = tileprobe_is_served && A::ibShare && B::ibShare && tileprobe_sub_block_num > 1;
    if (is_paired) meet_twin();
    if (kHasTwoMasters) pass_to_cube_core();
    if (!fake && !(is_paired && tileprobe_sub_block_idx > 0)) {
      stage("IterateAll");
      abi::tileprobe_matmul_all(object_, {matrix_at(c), atomic, sequential, kSync || is_paired});
    }
    if (is_paired) meet_twin();
    if (kHasTwoMasters && (kSync || will_wait)) pass_to_vector_cores();
  }
  template <bool kSync = true>
  void IterateAll(const Local<DstT>& c, uint8_t atomic = 0) {
    stage("IterateAll");
    abi::tileprobe_matmul_all(object_, {matrix_at(c), atomic});
  }
  void WaitIterateAll() { abi::tileprobe_matmul_wait("WaitIterateAll", false); }

  template <bool kSync = true, bool kWillWait = false, class Tensor, bool kServed = kIsClient,
            std::enable_if_t<kServed, int> = 0>
  void IterateBatch(const Tensor& c, uint32_t of_a, uint32_t of_b, bool sequential, uint32_t stride_a = 0,
                    uint32_t stride_b = 0, uint32_t /*reserved*/ = 0, bool adds_to_last = false, uint8_t atomic = 0) {
    abi::tileprobe_matmul_batch("IterateBatch", object_, {of_a, of_b, stride_a, stride_b, 1, adds_to_last},
                                {matrix_at(c), atomic, sequential, kSync});
  }
  template <class Tensor, bool kServed = kIsClient, std::enable_if_t<!kServed, int> = 0>
  void IterateBatch(const Tensor& c, bool adds_to_last, uint8_t atomic, bool sequential, uint32_t stride_a = 0,
                    uint32_t stride_b = 0, uint32_t /*reserved*/ = 0) {
    abi::tileprobe_matmul_batch("IterateBatch", object_,
                                {batches_.of_a, batches_.of_b, stride_a, stride_b, 1, adds_to_last},
                                {matrix_at(c), atomic, sequential});
  }
  template <bool kSync = true, bool kWillWait = false>
  void IterateNBatch(uint32_t rounds, uint32_t of_a, uint32_t of_b, bool sequential, uint32_t stride_a = 0,
                     uint32_t stride_b = 0, uint32_t /*reserved*/ = 0, bool adds_to_last = false, uint8_t atomic = 0) {
    abi::tileprobe_matmul_batch("IterateNBatch", object_, {of_a, of_b, stride_a, stride_b, rounds, adds_to_last},
                                {{}, atomic, sequential, kSync});
  }
  void WaitIterateBatch() { abi::tileprobe_matmul_wait("WaitIterateBatch", false); }

  template <bool kSync = true>
  Global<DstT> GetBatchTensorC(uint32_t /*of_a*/, uint32_t /*of_b*/, bool /*sequential*/ = false) {
    return workspace_[abi::tileprobe_matmul_take_batch("GetBatchTensorC", object_, {})];
  }
  template <bool kSync = true>
  void GetBatchTensorC(const Local<DstT>& c, uint32_t /*of_a*/, uint32_t /*of_b*/, bool /*sequential*/ = false) {
    abi::tileprobe_matmul_take_batch("GetBatchTensorC", object_, {matrix_at(c), 0, true, kSync});
  }
  template <bool kSync = true, typename... Arguments>
  auto GetBatchC(const Arguments&... arguments) {
    return GetBatchTensorC<kSync>(arguments...);
  }

  /// It frees memories that no object takes here.
  void End() {}

 private:
  static constexpr bool kHasTwoMasters = kIsClient && kOptions.enableMixDualMaster;
  /// The reference keeps the lowest cross-core flags for Matmul.
  static constexpr int kFlag = 0;
  static constexpr abi::MatmulKind kKind{kMatrixKind<A>,
                                         kMatrixKind<B>,
                                         kMatrixKind<C>,
                                         tileprobe_is_served,
                                         B::tileprobe_is_sparse,
                                         kOptions.isPartialOutput,
                                         kOptions.isEnableChannelSplit,
                                         kOptions.isBiasBatch,
                                         Policy::tileprobe_triangle};

  template <class Tensor>
  void give(const char* call, Input which, const Tensor& tensor, bool transposed = false) {
    abi::tileprobe_matmul_give(call, object_, which, matrix_at(tensor), transposed);
  }
  void give_bits(const char* call, Input which, uint64_t bits) {
    abi::tileprobe_matmul_give(call, object_, which, matrix_of_bits(bits), false);
  }

  void stage(const char* call) {
    for (const Input which : kFactors) {
      const auto copy = which == Input::a ? Callbacks::CopyA1Ptr : Callbacks::CopyB1Ptr;
      for (abi::MatmulTile tile; copy != nullptr && abi::tileprobe_matmul_stage(call, object_, which, tile);) {
        copy(Local<int8_t>(LocalHandle{tile.target, tile.bytes, abi::Position::TSCM}), tile.matrix, tile.row,
             tile.column, tile.rows, tile.columns, user_info_, user_data_);
      }
    }
  }
  static constexpr Input kFactors[] = {Input::a, Input::b};

  static void flag(abi::CoreCall what, int pipe, int mode) {
    abi::tileprobe_cores("IterateAll", what, pipe, mode, kFlag, nullptr);
  }
  static void meet_twin() {
    flag(abi::CoreCall::set_flag, PIPE_MTE3, 1);
    flag(abi::CoreCall::wait_flag, PIPE_S, 1);
  }
  static void pass_to_cube_core() {
    abi::tileprobe_matmul_serves() ? flag(abi::CoreCall::wait_flag, PIPE_S, 2)
                                   : flag(abi::CoreCall::set_flag, PIPE_MTE3, 2);
  }
  static void pass_to_vector_cores() {
    abi::tileprobe_matmul_serves() ? flag(abi::CoreCall::set_flag, PIPE_FIX, 2)
                                   : flag(abi::CoreCall::wait_flag, PIPE_S, 2);
  }

  abi::MatmulObject object_{&kKind};
  abi::MatmulBatches batches_;
  Global<DstT> workspace_;
  uint64_t user_info_ = 0;
  uint64_t user_data_ = 0;
  int sub_block_ = -1;
};

/// Takes objects, each but a single one followed by its tiling. True if this core goes no further.
template <class Object>
bool register_matmuls(Object& object) {
  object.Init(nullptr, nullptr, "REGIST_MATMUL_OBJ");
  return Object::tileprobe_is_served && abi::tileprobe_matmul_serves();
}

template <class Object, class Tiling, class... Rest>
bool register_matmuls(Object& object, const Tiling& tiling, Rest&&... rest) {
  object.Init(tiling, nullptr, "REGIST_MATMUL_OBJ");
  if constexpr (sizeof...(Rest) > 0) register_matmuls(rest...);
  return Object::tileprobe_is_served && abi::tileprobe_matmul_serves();
}

}  // namespace tileprobe
