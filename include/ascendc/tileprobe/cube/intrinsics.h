// The compiler's own functions for the cube core, which take pointers.
#pragma once

#include "tileprobe/cube/products.h"

// Without `dec`, which would clash with that of <ios>.
enum addr_cal_mode_t { inc };

namespace tileprobe {

template <abi::Position kPosition, typename T>
AscendC::LocalTensor<T> tensor_in(const T* pointer) {
  AscendC::LocalTensor<T> tensor;
  abi::tileprobe_locate_in(kPosition, pointer, tensor.place);
  return tensor;
}

template <typename T>
AscendC::GlobalTensor<T> tensor_in_gm(const T* pointer) {
  AscendC::GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(const_cast<T*>(pointer));
  return tensor;
}

}  // namespace tileprobe

template <typename T, typename U>
void copy_gm_to_cbuf(T* dst, const U* src, int /*sid*/, uint32_t rows, uint32_t blocks, uint32_t source_gap,
                     uint32_t target_gap, pad_t = PAD_NONE) {
  using Unit = std::conditional_t<std::is_void_v<T>, uint8_t, T>;
  AscendC::DataCopy(tileprobe::tensor_in<AscendC::TPosition::A1>((Unit*)dst), tileprobe::tensor_in_gm((Unit*)src),
                    AscendC::DataCopyParams(rows, blocks, source_gap, target_gap));
}

#define TILEPROBE_TO_NZ(name)                                                                          \
  template <typename T, typename... Fields>                                                            \
  void name(T* dst, const T* src, int /*sid*/, Fields... fields) {                                     \
    AscendC::DataCopy(tileprobe::tensor_in<AscendC::TPosition::A1>(dst), tileprobe::tensor_in_gm(src), \
                      AscendC::Nd2NzParams(fields...));                                                \
  }
TILEPROBE_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b8)
TILEPROBE_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b16)
TILEPROBE_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b32s)
#undef TILEPROBE_TO_NZ

#define TILEPROBE_TO_L0(name, position)                                                                             \
  template <typename T>                                                                                             \
  void name(T* dst, const T* src, uint32_t start, uint32_t repeats, uint32_t stride, uint32_t gap, uint8_t sid,     \
            bool transposes, addr_cal_mode_t mode) {                                                                \
    AscendC::LoadData(tileprobe::tensor_in<AscendC::TPosition::position>(dst),                                      \
                      tileprobe::tensor_in<AscendC::TPosition::A1>(src),                                            \
                      AscendC::LoadData2DParams(start, repeats, stride, sid, gap, transposes, mode));               \
  }                                                                                                                 \
  template <typename T>                                                                                             \
  void name##_transpose(T* dst, const T* src, uint32_t start, uint32_t repeats, uint32_t stride, uint32_t gap,      \
                        int mode, uint32_t fractal_gap) {                                                           \
    AscendC::LoadDataWithTranspose(                                                                                 \
        tileprobe::tensor_in<AscendC::TPosition::position>(dst), tileprobe::tensor_in<AscendC::TPosition::A1>(src), \
        AscendC::LoadData2dTransposeParams(start, repeats, stride, gap, fractal_gap, mode));                        \
  }
TILEPROBE_TO_L0(load_cbuf_to_ca, A2)
TILEPROBE_TO_L0(load_cbuf_to_cb, B2)
#undef TILEPROBE_TO_L0

template <typename T, typename U>
void mad(T* sums, const U* left, const U* right, uint32_t m, uint32_t k, uint32_t n, uint8_t unit_flag, bool aligns_k,
         bool from_bias, bool from_zero) {
  AscendC::MmadParams params(m, n, k, unit_flag, from_bias, from_zero);
  params.kDirectionAlign = aligns_k;
  AscendC::Mmad(tileprobe::tensor_in<AscendC::TPosition::CO1>(sums), tileprobe::tensor_in<AscendC::TPosition::A2>(left),
                tileprobe::tensor_in<AscendC::TPosition::B2>(right), params);
}

template <typename T, typename U>
void copy_matrix_cc_to_gm(T* dst, const U* src, int /*sid*/, uint32_t n, uint32_t m, uint32_t target_stride,
                          uint32_t source_stride, uint8_t unit_flag, QuantMode_t mode, uint8_t relu, bool splits,
                          bool to_rows) {
  AscendC::DataCopyCO12DstParams params(n, m, target_stride, source_stride, mode, relu, splits, to_rows);
  params.unitFlag = unit_flag;
  AscendC::DataCopy(tileprobe::tensor_in_gm(dst), tileprobe::tensor_in<AscendC::TPosition::CO1>(src), params);
}

inline void set_nd_para(uint64_t matrices) { AscendC::SetFixpipeNz2ndFlag(matrices, matrices >> 16, matrices >> 32); }
inline void set_quant_pre(uint64_t factor) { AscendC::SetFixpipePreQuantFlag(factor); }
inline void set_padding(uint64_t bits) { AscendC::SetLoadDataPaddingValue(bits); }
