#include "../../../op_kernel/rectify.cpp"
#include "tikicpulib.h"

void launch(uint8_t* x, uint8_t* y, uint8_t* workspace, uint32_t count, uint64_t place) {
  auto* tiling = (RectifyTiling*)GmAlloc(sizeof(RectifyTiling));
  tiling->count = count;
  tiling->place = place;
  const auto kernel = rectify<float, Erf<float, false>>;
  ICPU_RUN_KF(kernel, 1, x, y, workspace, (uint8_t*)tiling);
  GmFree(tiling);
}
