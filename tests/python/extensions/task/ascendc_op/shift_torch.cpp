#include <pybind11/pybind11.h>
#include <torch/extension.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"

void shift_kernel(uint32_t blocks, void* l2, aclrtStream stream, uint8_t* x, uint8_t* y, uint8_t* tiling);

at::Tensor shift(const at::Tensor& x) {
  at::Tensor y = at::empty_like(x);
  at::Tensor tiling = at::empty({4}, x.options().dtype(at::kByte));
  const int32_t count = x.size(1);  // tiles
  aclrtMemcpy(tiling.data_ptr(), 4, &count, 4, ACL_MEMCPY_HOST_TO_DEVICE);
  shift_kernel(x.size(0), nullptr, c10_npu::getCurrentNPUStream().stream(), (uint8_t*)x.data_ptr(),
               (uint8_t*)y.storage().data(), tiling.data_ptr<uint8_t>());
  return y;
}

TORCH_LIBRARY(npu, m) { m.def("shift(Tensor x) -> Tensor"); }
TORCH_LIBRARY_IMPL(npu, PrivateUse1, m) { m.impl("shift", shift); }

PYBIND11_MODULE(shift_ext, m) {
  m.def(
      "labelled", [](const at::Tensor& x, std::string label) { return py::make_tuple(shift(x), label + "!"); },
      py::arg("x"), py::arg("label") = "plain");
}
