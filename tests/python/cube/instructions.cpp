// The cube core's calls, with their sizes and modes left to the launch.
#include "kernel_operator.h"

using namespace AscendC;

enum Right { kColumns, kRows, kSparse, kFilter };  // How GM holds the right factor: kRows is [k, n], the others [n, k].

struct Case {
  uint32_t type, m, n, k, right, has_bias, hf32, mode, relu, to_rows, is_atomic, height, width, stride;
  uint64_t factor;
};

struct Memory {
  GM_ADDR a;
  GM_ADDR b;
  GM_ADDR extra;  // The bias, the sparse indices, or a factor for each column.
  GM_ADDR c;
};

template <typename T>
GlobalTensor<T> global(GM_ADDR address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer((__gm__ T*)address);
  return tensor;
}

template <typename T>
LocalTensor<T> local(TPosition position, uint32_t kib = 0, uint32_t bytes = 32 * 1024) {
  return LocalTensor<T>(position, kib * 1024, bytes * 8 / tileprobe::kBitsOf<T>);
}

template <HardEvent kEvent>
void order() {
  SetFlag<kEvent>(0);
  WaitFlag<kEvent>(0);
}

template <typename T>
constexpr uint32_t kBlock = 256 / tileprobe::kBitsOf<T>;

template <typename T>
LocalTensor<T> in_l1(uint32_t kib, GM_ADDR matrix, uint32_t rows, uint32_t columns) {
  const uint32_t length = kBlock<T> == 64 ? columns / 2 : columns;
  const auto tensor = local<T>(TPosition::A1, kib);
  DataCopy(tensor, global<T>(matrix), Nd2NzParams(1, rows, length, 0, length, rows == 1 ? 1 : AlignUp(rows, 16), 1, 0));
  order<HardEvent::MTE2_MTE1>();
  return tensor;
}

/// A whole row-major matrix is an image of one line, whose windows are single pixels.
template <typename T>
LoadData3DParamsV2<T> windows(uint32_t height, uint32_t width, uint32_t channels, uint32_t filter, uint32_t stride,
                              uint32_t rows) {
  const uint8_t pad = filter / 2, pads[4] = {pad, pad, pad, pad};
  return {pads, height, width, channels, channels * filter * filter, rows, 0, 0, stride, stride, filter, filter, 1,
          1,    false,  false, T{}};
}

template <typename T>
void load_left(const LocalTensor<T>& a2, GM_ADDR a, const Case& job) {
  if (job.right == kFilter) {
    const auto image = in_l1<T>(0, a, job.height * job.width, job.k / 9);
    return LoadData(a2, image, windows<T>(job.height, job.width, job.k / 9, 3, job.stride, job.m));
  }
  const auto a1 = in_l1<T>(0, a, job.m, job.k);
  const uint32_t down = DivCeil(job.m, 16), across = DivCeil(job.k, kBlock<T> * (job.m == 1 ? 16 : 1));
  for (uint32_t i = 0; i < down; ++i) LoadData(a2[i * across * 16 * kBlock<T>], a1, {i, across, down, 0, 0, false, 0});
}

template <typename T>
void load_right(const LocalTensor<T>& b2, const Memory& gm, const Case& job) {
  const uint32_t k = job.right == kSparse ? job.k / 2 : job.k, down = DivCeil(k, kBlock<T>);
  const auto b1 = job.right == kRows ? in_l1<T>(32, gm.b, k, job.n) : in_l1<T>(32, gm.b, job.n, k);
  const LoadData2DParams whole(0, down * DivCeil(job.n, 16), 1, 0, 0, false, 0);
  if (job.right == kSparse) {
    const auto indices = local<uint8_t>(TPosition::B1, 64);
    DataCopy(indices, global<uint8_t>(gm.extra), job.n * k / 4);
    order<HardEvent::MTE2_MTE1>();
    LoadDataWithSparse(b2, b1, indices, whole);
  } else if (job.right != kRows) {
    LoadData(b2, b1, whole);
  } else if (sizeof(T) == 4) {
    LoadData(b2, b1, windows<T>(1, k, job.n, 1, 1, k));
  } else {
    for (uint32_t i = 0; i < down; ++i)
      LoadDataWithTranspose(b2[i * kBlock<T> * job.n], b1, {i, job.n / kBlock<T>, down, kBlock<T> / 16 - 1, 0});
  }
}

template <typename Out, typename Sum>
void store(const LocalTensor<Sum>& sums, const Memory& gm, const Case& job) {
  const uint32_t height = AlignUp(job.m, 16), column = job.m * 16 * sizeof(Out) / 32;
  const FixpipeParamsV220 params(job.n, job.m, height, job.to_rows ? job.n : column, job.relu, QuantMode_t(job.mode),
                                 job.factor);
  if (job.is_atomic) SetAtomicAdd<Out>();
  if (job.mode == VDEQF16) {
    const auto factors = local<uint64_t>(TPosition::C1, 64);
    DataCopy(factors, global<uint64_t>(gm.extra), job.n);
    order<HardEvent::MTE2_FIX>();
    Fixpipe(global<Out>(gm.c), sums, factors, params);
  } else if (job.to_rows) {
    Fixpipe(global<Out>(gm.c), sums, params);
  } else {
    Fixpipe<Out, Sum, CFG_NZ>(global<Out>(gm.c), sums, params);
  }
  SetAtomicNone();
}

template <typename T, typename Sum>
void multiply_as(const Memory& gm, const Case& job) {
  const auto a2 = local<T>(TPosition::A2), b2 = local<T>(TPosition::B2);
  const auto sums = local<Sum>(TPosition::CO1), table = local<Sum>(TPosition::C2, 0, 1024);
  load_left(a2, gm.a, job);
  load_right(b2, gm, job);
  if (job.has_bias) DataCopy(table, in_l1<Sum>(64, gm.extra, 1, job.n), job.n);
  order<HardEvent::MTE1_M>();
  SetHF32Mode(job.hf32 != 0);
  const MmadParams params(job.m, job.n, job.k, 0, job.has_bias, !job.has_bias);
  if (job.right == kSparse) {
    MmadWithSparse(sums, a2, b2, params);
  } else {
    Mmad(sums, a2, b2, table, params);
  }
  order<HardEvent::M_FIX>();
  if (job.mode == NoQuant) return store<Sum>(sums, gm, job);
  if (job.mode == F322BF16) return store<bfloat16_t>(sums, gm, job);
  job.mode == REQ8 ? store<int8_t>(sums, gm, job) : store<half>(sums, gm, job);
}

__global__ __cube__ void multiply(GM_ADDR a, GM_ADDR b, GM_ADDR extra, GM_ADDR c, Case job) {
  const decltype(&multiply_as<half, float>) by_type[] = {multiply_as<half, float>, multiply_as<bfloat16_t, float>,
                                                         multiply_as<float, float>, multiply_as<int8_t, int32_t>,
                                                         multiply_as<int4b_t, int32_t>};
  by_type[job.type]({a, b, extra, c}, job);
}

// Two matrices of 5 rows and 20 columns, out of [2, 6, 24], into an L1 that is full of sevens.
__global__ __cube__ void to_nz(GM_ADDR x, GM_ADDR y) {
  const auto tile = local<half>(TPosition::A1);
  InitConstValue(tile, InitConstValueParams<half>(1, 32, 0, half(7)));
  PipeBarrier<PIPE_MTE2>();
  DataCopy(tile, global<half>(x), Nd2NzParams(2, 5, 20, 6 * 24, 24, 8, 1, 256));
  order<HardEvent::MTE2_MTE3>();
  DataCopy(global<half>(y), tile, 512);
}

// From [3, 8, 16] to the first 48 columns of [8, 64].
__global__ __vector__ void from_nz(GM_ADDR x, GM_ADDR y) {
  const auto tile = local<half>(TPosition::VECOUT);
  DataCopy(tile, global<half>(x), 3 * 8 * 16);
  order<HardEvent::MTE2_MTE3>();
  DataCopy(global<half>(y), tile, Nz2NdParamsFull(1, 8, 48, 1, 8, 64, 1));
}
