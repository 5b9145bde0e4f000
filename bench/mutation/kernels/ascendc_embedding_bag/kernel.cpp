#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t DIM = 80;

// The weighted sum of each bag's rows of the table.
extern "C" __global__ __aicore__ void embedding_bag(GM_ADDR table, GM_ADDR ids, GM_ADDR starts, GM_ADDR weights,
                                                    GM_ADDR out, uint32_t bags) {
  GlobalTensor<half> tableGm, outGm;
  GlobalTensor<int32_t> idsGm, startsGm;
  GlobalTensor<float> weightsGm;
  tableGm.SetGlobalBuffer((__gm__ half*)table);
  idsGm.SetGlobalBuffer((__gm__ int32_t*)ids);
  startsGm.SetGlobalBuffer((__gm__ int32_t*)starts);
  weightsGm.SetGlobalBuffer((__gm__ float*)weights);
  outGm.SetGlobalBuffer((__gm__ half*)out);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> rowQueue;
  TQue<TPosition::VECOUT, 2> outQueue;
  TBuf<TPosition::VECCALC> wideBuf, sumBuf;
  pipe.InitBuffer(rowQueue, 2, DIM * sizeof(half));
  pipe.InitBuffer(outQueue, 2, DIM * sizeof(half));
  pipe.InitBuffer(wideBuf, DIM * sizeof(float));
  pipe.InitBuffer(sumBuf, DIM * sizeof(float));
  LocalTensor<float> wide = wideBuf.Get<float>();
  LocalTensor<float> sum = sumBuf.Get<float>();

  for (uint32_t bag = GetBlockIdx(); bag < bags; bag += GetBlockNum()) {
    int32_t first = startsGm.GetValue(bag);
    int32_t last = startsGm.GetValue(bag + 1);
    Duplicate(sum, 0.0f, DIM);
    for (int32_t entry = first; entry < last; entry++) {
      int32_t id = idsGm.GetValue(entry);
      int64_t source = id * DIM;
      float weight = weightsGm.GetValue(entry);
      LocalTensor<half> rowLocal = rowQueue.AllocTensor<half>();
      DataCopy(rowLocal, tableGm[source], DIM);
      rowQueue.EnQue(rowLocal);
      rowLocal = rowQueue.DeQue<half>();
      Cast(wide, rowLocal, RoundMode::CAST_NONE, DIM);
      rowQueue.FreeTensor(rowLocal);
      Muls(wide, wide, weight, DIM);
      Add(sum, sum, wide, DIM);
    }
    LocalTensor<half> outLocal = outQueue.AllocTensor<half>();
    Cast(outLocal, sum, RoundMode::CAST_RINT, DIM);
    outQueue.EnQue(outLocal);
    outLocal = outQueue.DeQue<half>();
    uint32_t target = bag * DIM;
    DataCopy(outGm[target], outLocal, DIM);
    outQueue.FreeTensor(outLocal);
  }
}
