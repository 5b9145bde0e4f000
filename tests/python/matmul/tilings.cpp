// The host's tiling library, for a test to call.
#include <cstdio>

#include "tiling/tiling_api.h"

using namespace matmul_tiling;

// Reads one request to a line, and prints its tiling or "none".
int main() {
  int type, m, n, k, cores, base_m, base_n, single_m, splits_k, in_ub, l1;
  while (scanf("%d %d %d %d %d %d %d %d %d %d %d", &type, &m, &n, &k, &cores, &base_m, &base_n, &single_m, &splits_k,
               &in_ub, &l1) == 11) {
    MultiCoreMatmulTiling maker(*platform_ascendc::PlatformAscendCManager::GetInstance());
    maker.SetAType(TPosition::GM, CubeFormat::ND, static_cast<DataType>(type));
    maker.SetBType(TPosition::GM, CubeFormat::ND, static_cast<DataType>(type));
    maker.SetCType(in_ub ? TPosition::VECIN : TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
    maker.SetBiasType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
    maker.SetOrgShape(m, n, k);
    maker.SetShape(-1, n, k);
    maker.SetDim(cores);
    maker.SetFixSplit(base_m, base_n);
    maker.SetSingleShape(single_m);
    maker.EnableMultiCoreSplitK(splits_k);
    maker.EnableBias(true);
    maker.SetTraverse(MatrixTraverse::FIRSTN);
    maker.SetBufferSpace(l1);
    optiling::TCubeTiling made;
    if (maker.GetTiling(made) == -1) {
      puts("none");
      continue;
    }
    ::TCubeTiling plain;
    made.SaveToBuffer(&plain, made.GetDataSize());
#define PRINT(name) printf(#name "=%d ", plain.name);
    TILEPROBE_CUBE_TILING_FIELDS(PRINT)
    puts("");
  }
}
