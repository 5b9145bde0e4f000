// What marks a function as a kernel, and says which cores it runs on.
#pragma once

// Each stands for itself: it is defined, as sources test, yet it survives for the rewriter, which removes it.
#define __global__ __global__
#define __vector__ __vector__
#define __cube__ __cube__
#define __mix__ __mix__

enum KernelMetaType : unsigned char {
  KERNEL_TYPE_AIV_ONLY,
  KERNEL_TYPE_AIC_ONLY,
  KERNEL_TYPE_MIX_AIV_1_0,
  KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1,
  KERNEL_TYPE_MIX_AIC_1_2,
  KERNEL_TYPE_AICORE,
  KERNEL_TYPE_VECTORCORE,
  KERNEL_TYPE_MIX_AICORE,
  KERNEL_TYPE_MIX_VECTOR_CORE,
  KERNEL_TYPE_MAX,
};

constexpr KernelMetaType tileprobe_mix(int cubes, int vectors) {
  if (cubes == 0) return KERNEL_TYPE_MIX_AIV_1_0;
  return vectors == 0 ? KERNEL_TYPE_MIX_AIC_1_0 : vectors == 1 ? KERNEL_TYPE_MIX_AIC_1_1 : KERNEL_TYPE_MIX_AIC_1_2;
}

// The rewriter reads the arguments of these calls.
constexpr bool tileprobe_task_type(KernelMetaType) { return true; }
constexpr bool tileprobe_task_type(unsigned long long /*tiling_key*/, KernelMetaType) { return true; }

#define KERNEL_TASK_TYPE_DEFAULT(type) static_assert(::tileprobe_task_type(type))
#define KERNEL_TASK_TYPE(tiling_key, type) static_assert(::tileprobe_task_type(tiling_key, type))
