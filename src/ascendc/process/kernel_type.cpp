#include "ascendc/process/kernel_type.h"

#include "ascendc/process/kernel.h"
#include "ascendc/process/native_kernel.h"

namespace tileprobe {

CoreMix mix_of(KernelMetaType type) {
  switch (type) {
    case KERNEL_TYPE_AIC_ONLY:
    case KERNEL_TYPE_MIX_AIC_1_0:
      return {1, 0};
    case KERNEL_TYPE_MIX_AIC_1_1:
      return {1, 1};
    case KERNEL_TYPE_MIX_AIC_1_2:
      return {1, 2};
    default:
      return {0, 1};
  }
}

CoreMix find_mix(const NativeKernel& kernel) {
  if (kernel.mix) return *kernel.mix;
  const auto* call = kernel.body.target<KernelCall>();
  if (call == nullptr) return {};
  const glue::CoreQuestion answer = call->ask(kernel.tiling_key);
  if (answer.type >= 0) return mix_of(static_cast<KernelMetaType>(answer.type));
  if (!answer.uses_cubes) return {};
  return mix_of(answer.uses_vectors ? KERNEL_TYPE_MIX_AIC_1_2 : KERNEL_TYPE_AIC_ONLY);
}

}  // namespace tileprobe
