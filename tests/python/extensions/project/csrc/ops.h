#pragma once

#include <ATen/ATen.h>

namespace toy {

extern const int kMostCores;

at::Tensor scale(const at::Tensor& x, double factor, c10::string_view mistake);
at::Tensor broken(const at::Tensor& x);

}  // namespace toy
