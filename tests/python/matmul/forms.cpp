// Matmul in each of its forms. The test gives the tiling, and one object serves one core unless said otherwise.
#include "lib/matmul_intf.h"

using namespace AscendC;
using Format = CubeFormat;

template <typename T, Format kFormat = Format::ND, LayoutMode kLayout = LayoutMode::NONE>
using InGm = MatmulType<TPosition::GM, kFormat, T, true, kLayout>;
using Half = InGm<half>;
using Float = InGm<float>;
using InUb = MatmulType<TPosition::VECIN, Format::ND, float>;

template <typename T>
GlobalTensor<T> tensor(GM_ADDR address) {
  GlobalTensor<T> result;
  result.SetGlobalBuffer((T*)address);
  return result;
}

template <class Object>
void set_inputs(Object& mm, GM_ADDR a, GM_ADDR b, GM_ADDR bias, int flags = 0) {
  mm.SetTensorA(tensor<typename Object::SrcAT>(a), flags & 1);
  mm.SetTensorB(tensor<typename Object::SrcBT>(b), flags & 2);
  if (bias != nullptr) mm.SetBias(tensor<typename Object::BiasT>(bias));
}

#define PARAMETERS GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, GM_ADDR extra, TCubeTiling t, int flags

/// Flags: 1 and 2 transpose A and B, 4 goes block by block, 8 rounds to HF32, and 16 adds to C.
template <class Object>
void whole(PARAMETERS) {
  Object mm;
  mm.Init(&t);
  set_inputs(mm, a, b, bias, flags);
  mm.SetHF32(flags & 8);
  if constexpr (Object::BType::tileprobe_is_sparse) {
    mm.SetSparseIndex(tensor<uint8_t>(extra));
  } else if (extra != nullptr) {
    mm.SetQuantVector(tensor<uint64_t>(extra));
  } else {
    mm.SetQuantScalar(0x3E000000);  // 0.125
  }
  const auto out = tensor<typename Object::DstT>(c);
  if (flags & 4) {
    while (mm.Iterate()) mm.GetTensorC(out, flags / 16);
  } else {
    mm.IterateAll(out, flags / 16);
  }
  mm.End();
}

#define WHOLE(name, ...) \
  __global__ __cube__ void name(PARAMETERS) { whole<MatmulImpl<__VA_ARGS__>>(a, b, bias, c, extra, t, flags); }

constexpr MatmulConfig kSplit =
    GetMMConfig<MatmulConfigMode::CONFIG_NORM>(MatmulFuncParams{.isEnableChannelSplit = true});

WHOLE(halves, Half, Half, Float)
WHOLE(floats, Float, Float, Float)
WHOLE(bfloats, InGm<bfloat16_t>, InGm<bfloat16_t>, InGm<bfloat16_t>, Float)
WHOLE(bytes, InGm<int8_t>, InGm<int8_t>, InGm<int32_t>)
WHOLE(nibbles, InGm<int4b_t>, InGm<int4b_t>, InGm<int32_t>)
WHOLE(dequantised, InGm<int8_t>, InGm<int8_t>, Half, InGm<int32_t>)
WHOLE(requantised, InGm<int8_t>, InGm<int8_t>, InGm<int8_t>, InGm<int32_t>)
WHOLE(sparse, InGm<int8_t>, SparseMatmulType<TPosition::GM, TPosition::GM, Format::ND, int8_t, true>, InGm<int32_t>)
WHOLE(nz, InGm<half, Format::NZ>, InGm<half, Format::NZ>, InGm<float, Format::NZ>)
WHOLE(nz_split, Half, Half, InGm<float, Format::NZ>, Float, kSplit)
WHOLE(nd_align, Half, Half, InGm<float, Format::ND_ALIGN>)
WHOLE(upper, Half, Half, Float, Float, CFG_NORM, MatmulCallBackFunc<>, Impl::Detail::TrianUpperMatmulPolicy)

/// Takes the rows of A from the last to the first.
void copy_upside_down(const LocalTensor<int8_t>& l1, const void* gm, int row, int column, int rows, int columns,
                      uint64_t width, uint64_t height) {
  const uint16_t padded = (rows + 15) / 16 * 16;
  for (int i = 0; i < rows; ++i) {
    DataCopy(l1.ReinterpretCast<half>()[16 * i],
             tensor<half>((GM_ADDR)gm)[(height - 1 - 16 * row - i) * width + 32 * column],
             Nd2NzParams{1, 1, (uint16_t)columns, 0, (uint16_t)width, padded, 1, 0});
  }
}

__global__ __cube__ void called_back(PARAMETERS) {
  MatmulImpl<Half, Half, Float, Float, CFG_NORM, MatmulCallBackFunc<nullptr, copy_upside_down>> mm;
  mm.Init(&t);
  mm.SetUserDefInfo(t.Ka);
  mm.SetSelfDefineData(t.M);
  set_inputs(mm, a, b, bias);
  mm.IterateAll(tensor<float>(c));
}

/// Adds up K in two calls.
__global__ __cube__ void partial_sums(PARAMETERS) {
  MatmulImpl<Half, Half, Float> mm;
  mm.Init(&t);
  mm.SetSingleShape(t.M, t.N, t.Ka / 2);
  for (int part = 0; part < 2; ++part) {
    set_inputs(mm, a + part * t.Ka, b + part * t.Ka * t.N, bias);
    mm.Iterate(part > 0);
  }
  mm.GetTensorC(tensor<float>(c));
}

/// A tiling that is all constants, with blocks of K that are not added up, each written after the last.
__global__ __cube__ void slices(PARAMETERS) {
  static constexpr auto kTiling =
      GetMatmulApiTiling<Half, Half, Float, Float>(GetMMConfig<MatmulConfigMode::CONFIG_MDL>(
          MatmulShapeParams{16, 32, 32, 16, 16, 16}, MatmulFuncParams{.isPartialOutput = true}));
  MatmulImpl<Half, Half, Float, Float, kTiling> mm;
  mm.Init(nullptr);
  set_inputs(mm, a, b, nullptr);
  for (int i = 0; mm.Iterate(); ++i) mm.GetTensorC(tensor<float>(c)[256 * i], 0, true);
}

/// Doubles each block in UB, and stores one after another. With flag 1 the blocks come through the workspace.
__global__ __mix__(1, 1) void through_ub(PARAMETERS) {
  TPipe pipe;
  Matmul<Half, Half, InUb, Float> mm;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
  const int size = t.baseM * t.baseN;
  TQue<TPosition::VECOUT, 1> queue;
  pipe.InitBuffer(queue, 1, size * sizeof(float));
  set_inputs(mm, a, b, bias);
  if (extra != nullptr) mm.SetWorkspace(tensor<float>(extra));
  for (int i = 0; flags & 1 ? mm.Iterate<false>() : mm.Iterate(); ++i) {
    LocalTensor<float> block = queue.AllocTensor<float>();
    mm.GetTensorC(block, 0, true);
    block = block + block;
    queue.EnQue(block);
    block = queue.DeQue<float>();
    DataCopy(tensor<float>(c)[i * size], block, size);
    queue.FreeTensor(block);
  }
}

/// A is doubled in UB and overwritten once it is given, and B, which is NZ, is in L1.
__global__ __mix__(1, 1) void from_local(PARAMETERS) {
  TPipe pipe;
  Matmul<MatmulType<TPosition::VECOUT, Format::ND, half>, MatmulType<TPosition::TSCM, Format::NZ, half>, Float> mm;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
  TQue<TPosition::VECIN, 1> in;
  TSCM<TPosition::GM, 1> l1;
  pipe.InitBuffer(in, 1, t.M * t.Ka * sizeof(half));
  pipe.InitBuffer(l1, 1, t.N * t.Ka * sizeof(half));
  LocalTensor<half> left = in.AllocTensor<half>(), right = l1.AllocTensor<half>();
  DataCopy(left, tensor<half>(a), t.M * t.Ka);
  DataCopy(right, tensor<half>(b), t.N * t.Ka);
  in.EnQue(left);
  l1.EnQue(right);
  left = in.DeQue<half>();
  left = left + left;
  mm.SetTensorA(left);
  Duplicate(left, half(0), t.M * t.Ka);
  in.FreeTensor(left);
  mm.SetTensorB(l1.DeQue<half>());
  mm.IterateAll(tensor<float>(c));
  l1.FreeTensor(right);
}

/// Copies the results on, after a wait if flag 1 is set.
__global__ __mix__(1, 1) void asynchronous(PARAMETERS) {
  TPipe pipe;
  Matmul<Half, Half, Float> mm;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
  TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
  pipe.InitBuffer(queue, 1, t.M * t.N * sizeof(float));
  set_inputs(mm, a, b, bias);
  mm.IterateAll<false>(tensor<float>(extra), 0, false, true);
  if (flags & 1) mm.WaitIterateAll();
  LocalTensor<float> all = queue.AllocTensor<float>();
  DataCopy(all, tensor<float>(extra), t.M * t.N);
  queue.EnQue(all);
  DataCopy(tensor<float>(c), queue.DeQue<float>(), t.M * t.N);
  queue.FreeTensor(all);
}

/// Both vector cores call, and the product is added once.
template <const auto& kConfig>
void as_one(PARAMETERS) {
  using Shared = MatmulType<TPosition::GM, Format::ND, half, false, LayoutMode::NONE, true>;
  TPipe pipe;
  Matmul<Shared, Shared, Float, Float, kConfig> mm;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
  set_inputs(mm, a, b, bias);
  mm.IterateAll(tensor<float>(c), 1);
}

constexpr MatmulConfig kTwoMasters = [] {
  MatmulConfig config = CFG_NORM;
  config.enableMixDualMaster = true;
  return config;
}();

__global__ __aicore__ void shared_factors(PARAMETERS) { as_one<CFG_NORM>(a, b, bias, c, extra, t, flags); }
__global__ __aicore__ void two_masters(PARAMETERS) { as_one<kTwoMasters>(a, b, bias, c, extra, t, flags); }

/// `flags` holds the counts of A and of B as its decimal digits. B is transposed. With `extra`, all of them come in
/// rounds.
template <LayoutMode kInputs, LayoutMode kOutput>
void batched(PARAMETERS) {
  TPipe pipe;
  Matmul<InGm<half, Format::ND, kInputs>, InGm<half, Format::ND, kInputs>, InGm<float, Format::ND, kOutput>, Float> mm;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
  set_inputs(mm, a, b, bias, 2);
  if (extra == nullptr) return mm.IterateBatch(tensor<float>(c), flags / 10, flags % 10, false);
  mm.SetWorkspace(tensor<float>(c));
  mm.IterateNBatch(t.ALayoutInfoB, flags / 10, flags % 10, false);
}

#define BATCHED(name, inputs, output)                                                \
  __global__ __mix__(1, 1) void name(PARAMETERS) {                                   \
    batched<LayoutMode::inputs, LayoutMode::output>(a, b, bias, c, extra, t, flags); \
  }

BATCHED(normal, NORMAL, NORMAL)
BATCHED(bsngd, BSNGD, BSNGD)
BATCHED(sbngd, SBNGD, BNGS1S2)
