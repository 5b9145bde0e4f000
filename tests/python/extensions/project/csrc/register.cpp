#include <c10/util/Optional.h>
#include <torch/library.h>

#include "ops.h"

namespace {

// Each result has a twin in the test.
std::vector<at::Tensor> tour(const at::Tensor& x, at::IntArrayRef shape, const c10::optional<at::Tensor>& bias) {
  using namespace torch::indexing;
  at::Tensor edited = x.clone();
  edited[0] = 7;
  edited.index_put_({Slice(1, None), 2}, -1.0).slice(1, 0, 1).mul_(2);
  int32_t numbers[] = {3, 0};
  const at::Tensor picks = at::from_blob(numbers, {2}, at::kInt).to(x.options().dtype(at::kLong));
  return {x.reshape(shape).sum({0}, true, at::kDouble),
          at::add(x, bias.value_or(at::ones_like(x)), 3),
          1 - x.clamp({}, 5) / 2,
          std::get<1>(x.topk(2, -1)),
          at::cat({x, x.index_select(0, picks)}, 0).transpose(0, 1).contiguous(),
          at::full({x.size(-1), x.dim()}, x.max().item<float>(), at::device(at::kCPU).dtype(at::kHalf)),
          edited};
}

int64_t share(int64_t total, int64_t cores) { return total / cores; }  // divides

}  // namespace

TORCH_LIBRARY_FRAGMENT(toy, m) {
  m.def("scale(Tensor x, float factor=2.0, *, str mistake='') -> Tensor");
  m.def("broken(Tensor x) -> Tensor");
  m.def("tour(Tensor x, int[] shape, Tensor? bias=None) -> Tensor[]");
  m.def("share", share);
}

TORCH_LIBRARY_IMPL(toy, PrivateUse1, m) {
  m.impl("scale", TORCH_FN(toy::scale));
  m.impl("broken", TORCH_FN(toy::broken));
  m.impl("tour", &tour);
}
