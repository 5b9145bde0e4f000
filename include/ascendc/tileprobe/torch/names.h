// The operations of ATen that host code may call, by what they return. PyTorch itself computes them.
#pragma once

// clang-format off
// Each is a function and a method, with a form NAME_ that works in place and a function NAME_out.
#define TILEPROBE_ELEMENTWISE(X) \
  X(abs) X(acos) X(add) X(addcdiv) X(addcmul) X(addmm) X(asin) X(atan) X(atan2) X(baddbmm) X(bitwise_and) \
  X(bitwise_left_shift) X(bitwise_not) X(bitwise_or) X(bitwise_right_shift) X(bitwise_xor) X(ceil) X(clamp) \
  X(clamp_max) X(clamp_min) X(clip) X(cos) X(cosh) X(cumprod) X(cumsum) X(div) X(eq) X(erf) X(exp) X(exp2) X(expm1) \
  X(floor) X(floor_divide) X(fmod) X(frac) X(ge) X(gt) X(index_add) X(index_copy) X(index_fill) X(le) X(lerp) X(log) \
  X(log10) X(log1p) X(log2) X(logical_and) X(logical_not) X(logical_or) X(logical_xor) X(lt) X(masked_fill) \
  X(masked_scatter) X(mul) X(nan_to_num) X(ne) X(neg) X(pow) X(reciprocal) X(relu) X(remainder) X(round) X(rsqrt) \
  X(scatter) X(scatter_add) X(sigmoid) X(sign) X(sin) X(sinh) X(sqrt) X(square) X(squeeze) X(sub) X(t) X(tan) X(tanh) \
  X(transpose) X(tril) X(triu) X(true_divide) X(trunc) X(unsqueeze)

#define TILEPROBE_GIVES_TENSOR(X) \
  X(alias) X(all) X(amax) X(amin) X(any) X(argmax) X(argmin) X(argsort) X(as_strided) X(bincount) X(bmm) \
  X(broadcast_to) X(clone) X(contiguous) X(count_nonzero) X(cpu) X(detach) X(diag) X(diagonal) X(diff) X(dot) \
  X(expand) X(expand_as) X(flatten) X(flip) X(gather) X(index) X(index_put) X(index_select) X(inverse) X(isfinite) \
  X(isinf) X(isnan) X(log_softmax) X(logsumexp) X(masked_select) X(matmul) X(maximum) X(mean) X(minimum) X(mm) \
  X(movedim) X(narrow) X(new_empty) X(new_full) X(new_ones) X(new_zeros) X(nonzero) X(norm) X(outer) X(permute) \
  X(pin_memory) X(prod) X(repeat) X(repeat_interleave) X(reshape) X(reshape_as) X(roll) X(select) X(slice) X(softmax) \
  X(sum) X(swapaxes) X(take) X(take_along_dim) X(tile) X(to) X(type_as) X(unflatten) X(unfold) X(var) X(view) \
  X(view_as) X(where)

#define TILEPROBE_ONLY_IN_PLACE(X) \
  X(copy_) X(fill_) X(index_put_) X(normal_) X(requires_grad_) X(resize_) X(resize_as_) X(set_) X(uniform_) X(zero_)

#define TILEPROBE_GIVES_PAIR(X) X(aminmax) X(cummax) X(cummin) X(kthvalue) X(sort) X(topk)

#define TILEPROBE_GIVES_LIST(X) X(chunk) X(split) X(split_with_sizes) X(tensor_split) X(unbind)

#define TILEPROBE_GIVES_BOOL(X) X(allclose) X(equal) X(is_same_size)

#define TILEPROBE_ONLY_FUNCTIONS(X) \
  X(adaptive_avg_pool2d) X(arange) X(avg_pool1d) X(avg_pool2d) X(avg_pool3d) X(cat) X(concat) X(constant_pad_nd) \
  X(conv1d) X(conv2d) X(conv3d) X(einsum) X(elu) X(embedding) X(empty) X(empty_like) X(empty_strided) X(eye) X(full) \
  X(full_like) X(gelu) X(group_norm) X(hardtanh) X(layer_norm) X(leaky_relu) X(linear) X(linspace) X(max_pool2d) \
  X(one_hot) X(ones) X(ones_like) X(pad) X(rand) X(rand_like) X(randint) X(randn) X(randn_like) X(randperm) \
  X(scalar_tensor) X(searchsorted) X(silu) X(softplus) X(stack) X(tensor) X(view_as_complex) X(view_as_real) X(zeros) \
  X(zeros_like)
// clang-format on
