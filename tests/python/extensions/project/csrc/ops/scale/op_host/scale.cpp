#include "aclrtlaunch_scale_float.h"
#include "ops.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"
#include "torch_npu/csrc/framework/OpCommand.h"

namespace toy {

at::Tensor scale(const at::Tensor& x, double factor, c10::string_view mistake) {
  TORCH_CHECK(x.scalar_type() == at::kFloat, "scale takes Float, not ", x.scalar_type(), " ", x.sizes());  // checks
  at::Tensor y = at::empty_like(x);                                                                        // allocates
  if (mistake == "idle") return y;
  at::Tensor tiling = at::empty({1}, at::kInt);
  *tiling.data_ptr<int32_t>() = x.numel() / kMostCores;  // tiles
  if (mistake != "host") tiling = tiling.to(at::kPrivateUse1);
  void* stream = c10_npu::getCurrentNPUStream().stream(false);
  at_npu::native::OpCommand::RunOpApi("scale", [&] {
    void *in = x.data_ptr(), *out = y.data_ptr();
    return ACLRT_LAUNCH_KERNEL(scale_float)(kMostCores, stream, in, out, factor, tiling.data_ptr());  // launches
  });
  if (mistake == "shape") return y.view({2, -1});    // reshapes
  return mistake == "type" ? y.to(at::kDouble) : y;  // converts
}

}  // namespace toy
