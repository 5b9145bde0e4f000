// The high-level Matmul.
#pragma once

#include "kernel_operator.h"
#include "kernel_tiling/kernel_tiling.h"
#include "tileprobe/matmul/object.h"

namespace AscendC {

#define TILEPROBE_MATMUL(Name, is_client)                                                   \
  template <class A, class B, class C, class Bias = C, const auto& kConfig = CFG_NORM,      \
            class Callbacks = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)> \
  using Name = tileprobe::MatmulCalls<is_client, A, B, C, Bias, kConfig, Callbacks, MATMUL_POLICY>

TILEPROBE_MATMUL(MatmulImpl, false);
TILEPROBE_MATMUL(MatmulClient, true);
#ifdef ASCENDC_CUBE_ONLY
TILEPROBE_MATMUL(Matmul, false);
#define TILEPROBE_MATMUL_CORES tileprobe_matmul_on_cube
#else
TILEPROBE_MATMUL(Matmul, true);
#define TILEPROBE_MATMUL_CORES tileprobe_matmul_clients
#endif
#undef TILEPROBE_MATMUL

// More general than a kernel's own, which therefore wins.
template <typename T, typename Unit, typename... None>
constexpr T CeilAlign(T number, Unit unit, None...) {
  return (number + unit - 1) / unit * unit;
}

}  // namespace AscendC

namespace matmul {
using namespace AscendC;
}

// The name of the variable tells a launch which cores a kernel needs, if it does not say so itself.
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) \
  if (const bool TILEPROBE_MATMUL_CORES = ((void)(pipe), ::tileprobe::register_matmuls(__VA_ARGS__))) return
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
