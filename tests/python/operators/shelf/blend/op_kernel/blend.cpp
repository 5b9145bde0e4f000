#include "blend_tiling.h"
#include "kernel_operator_list_tensor_intf.h"

// y[i] = weight * (the last element of xs[i]) * step + offset + bias
template <typename T, int kStep, bool kHasBias>
__global__ __aicore__ void blend(GM_ADDR xs, GM_ADDR weight, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace,
                                 GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(BlendTiling);
  GET_TILING_DATA(plan, tiling);
  static_assert(std::is_same_v<T, DTYPE_BIAS> && (ORIG_DTYPE_XS == DT_FLOAT) == std::is_same_v<T, float>);
  AscendC::ListTensorDesc list(xs);
  for (uint32_t index = 0; index < list.GetSize(); ++index) {
    uint64_t shape[8];
    AscendC::TensorDesc<T> member;
    member.SetShapeAddr(shape);
    list.GetDesc(member, index);
    const T last = member.GetDataPtr()[member.GetShape(0) * member.GetShape(1) - 1];
    ((T*)y)[index] = *(T*)weight * last * kStep + plan.offset + (kHasBias ? *(T*)bias : 0);
  }
}
