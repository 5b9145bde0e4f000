"""What `oracle.py` tries in PyTorch."""

import torch
import torch.nn.functional as F  # noqa: F401


def make(drawn, dtype, wide, step, axes):
    tensor = torch.tensor(drawn.tolist(), dtype=getattr(torch, dtype))
    return (tensor.double() if wide else tensor)[..., ::step].permute(axes)


def integers(drawn):
    return torch.tensor(drawn.tolist())


def bits(result):
    return result.dtype, result.shape, result.stride(), repr(result.tolist())


def numbers(result):
    return result.detach().double().flatten().tolist()


def grad(function, *inputs):
    leaves = [tensor.clone().requires_grad_() for tensor in inputs]
    result = function(*leaves)
    (result * result).sum().backward()
    return [leaf.grad for leaf in leaves]


def inferred(function, *inputs):
    with torch.inference_mode():
        return function(*inputs)


UNARY = """
    abs neg exp exp2 expm1 reciprocal sign sgn erf erfc sin cos tan sinh cosh tanh atan asinh floor ceil trunc round
    frac square sigmoid relu signbit isnan isinf isfinite logical_not deg2rad nan_to_num sum mean prod max min argmax
    argmin var std norm any all count_nonzero nansum clone tril triu
"""
POSITIVE = "log log2 log10 log1p sqrt rsqrt"
BINARY = """
    add sub mul div maximum minimum fmax fmin atan2 hypot copysign fmod remainder lt le gt ge eq ne logaddexp rsub max
    logical_and logical_or logical_xor
"""
ALONG = "sum mean prod amax amin max min argmax argmin var std var_mean std_mean logsumexp softmax log_softmax cumsum"
ACTIVATIONS = (
    "gelu silu softplus mish elu selu celu hardsigmoid hardswish hardtanh relu6 leaky_relu logsigmoid softsign"
)
OTHERS = """
    x * 0.1 + 0.3, 0.7 - x, 0.7 / x, x / 3, x ** 2, x ** 3, x.abs() ** 0.5, x.abs() ** -0.5, x.abs() ** 1.7, 2 ** x
    torch.add(x, v, alpha=0.3), torch.addcmul(x, y, v, value=0.2), torch.addcdiv(x, y, v), torch.lerp(x, y, 0.3)
    x.clamp(-0.3, 0.4), x.clamp(min=0.1), x.clamp(max=y), torch.where(x > 0, x, 0.1), x.masked_fill(y < 0, -0.3)
    x.add_(y).mul_(0.3).exp_(), torch.mul(y, y, out=torch.empty(0, dtype=y.dtype)), y[1:3].sigmoid_()
    x[1] = v; x[:, 2] *= 0.3; x[0, 0] = 0.1; x[3].zero_(); x
    a = (x > 0).long() * 7 - 3; a // 2, a % 3, a & 6, a << 2, ~a, a / 2, torch.div(a, 2, rounding_mode="trunc")
    (x > 0) & (y > 0), (x > 0) | (y > 0), (x > 0) ^ (y > 0), ~(x > 0), (x > 0).sum(), (x > 0) * y
    (x * 8).to(torch.int32), x.double(), x.bool(), (x * 4).round().clamp(-3, 3).to(torch.int8)
    t.sum((1, 3)), t.mean((0, 2), keepdim=True), t.var((1, 2), unbiased=False), t.norm(1, 1), t.norm(3, 2)
    x.cumprod(0), F.normalize(x), F.cosine_similarity(x, y), F.glu(t, 1), F.gelu(x, approximate="tanh")
    *x.topk(3), *x.topk(2, 0, largest=False), *x.sort(0), x.argsort(descending=True, stable=True)
    x @ w, x @ v, v @ w, v @ v, t @ w, t @ t.mT, torch.outer(v, v), F.linear(t, w.T, r(k)), F.linear(x, w.T, r(k))
    torch.addmm(r(k), x, w, beta=0.3, alpha=0.7), torch.baddbmm(r(m, m), t[0], t[1].mT), torch.addmv(r(m), x, v)
    torch.einsum("abmn,nk->akbm", t, w), torch.einsum("abmn,abcn->abmc", t, t), torch.einsum("mn,mn->m", x, y)
    torch.cat([x, y * 2], 1), torch.stack([x, y], 1), x.flip(0), x.roll(2, 1), x.repeat(2, 3), x.T.reshape(-1)
    F.pad(x, (1, 2, 0, 1)), F.pad(x, (1, 1), value=0.3), F.pad(t, (1, 1, 2, 2), "reflect"), torch.diag(v), x.diag()
    x.repeat_interleave(2, 1), F.pixel_shuffle(t, 2), torch.zeros_like(x) + x, x.new_full((n,), 0.1) * v
    x[i], x[:, j], x[i, 1], x[i, i % n], x[x > 0], x.index_select(0, i), x.gather(1, j), F.embedding(i, x), x.take(j)
    x.masked_select(y > 0), torch.take_along_dim(x, j, 1), t[:, i % 4], t[i % 2, :, i]
    x[torch.tensor([2, 0])] = v; x[y > 1] = 0.3; x
    a = r(40, 30); b = a * 0.7; b[:, ::2] = a[:, 1::2] / 3; b[:, 1::2] = a[:, ::2]; b + 0.1
    a = r(40, 30); a[a > 0] = 0.3; a[a < -0.1] *= 0.7; a
    x.scatter(1, j[:, :1], y), x.scatter(1, j, 0.3), x.scatter_add(1, j, y), x.index_fill(0, i, 0.3)
    x.index_add(0, i, r(k, n), alpha=0.3), y.index_put_((i,), v, accumulate=True), x.masked_scatter(x > 0, t)
    x.scatter_reduce(1, j, y, "amax", include_self=False), F.one_hot(i, m) * x[0, 0]
    x / x.abs().max().item(), x * float(y[0, 0] / 3), x + torch.tensor(0.25)
    F.layer_norm(t, (m, n)), F.layer_norm(x, (n,), v, r(n), 1e-3), F.rms_norm(x, (n,), v, 2**-10)
    F.group_norm(t, 2, r(4), r(4)), F.batch_norm(t, r(4), r(4).abs(), r(4), r(4)), F.instance_norm(t)
    F.scaled_dot_product_attention(t.contiguous(), r(2, 4, k, n).contiguous(), r(2, 4, k, n).contiguous(), scale=0.3)
    a = t.contiguous(); F.scaled_dot_product_attention(a, a[:, :2], a[:, 2:], is_causal=True, enable_gqa=True)
    a = t.contiguous(); F.scaled_dot_product_attention(a, a, a, r(m, m)), F.scaled_dot_product_attention(x, y, y)
    F.mse_loss(x, y), F.l1_loss(x, y), F.huber_loss(x, y, "sum", 0.7), F.smooth_l1_loss(x, y, reduction="none")
    F.binary_cross_entropy(x.sigmoid(), y.sigmoid()), F.binary_cross_entropy_with_logits(x, y.sigmoid())
    F.cross_entropy(x, j[:, 0]), F.cross_entropy(x, j[:, 1], v.abs(), ignore_index=1), F.nll_loss(v, j[0, 0])
    F.cross_entropy(x, j[:, 0], reduction="none", label_smoothing=0.1), F.kl_div(x, y.softmax(1), reduction="sum")
    F.conv2d(t, r(6, 2, 3, 2), r(6), (2, 1), 1, (1, 2), 2), F.conv1d(t[0], r(3, m, 2))
    F.max_pool2d(t, 3, 2, 1), F.avg_pool2d(t, 2), F.avg_pool2d(t, 3, 1, 1), F.adaptive_avg_pool2d(t, 1)
    F.softshrink(x), F.hardshrink(x), torch.xlogy(x, y.abs()), torch.logit(x.sigmoid()), F.unfold(t, 2)
    inferred(lambda x, w: F.linear(F.layer_norm(x, (n,)), w.T).softmax(-1).to(torch.float64), x, w)
    grad(lambda x, w: F.gelu(x @ w).softmax(1).tanh(), x, w)
    grad(lambda x: F.silu(x).log_softmax(0).sigmoid() + F.gelu(x, approximate="tanh").relu() + F.leaky_relu(x), x)
    grad(lambda x, v, b: F.layer_norm(x, (n,), v, b) + F.rms_norm(x, (n,), v, 2**-10), x, v, r(n))
    grad(lambda x: F.embedding(i, x)[1:, 0] + x[i].sum() + x.gather(1, j).mean(), x)
    grad(lambda x, y: F.cross_entropy(x, j[:, 0]) + F.mse_loss(x, y) + F.softplus(x).mean(), x, y)
    grad(lambda a, b: F.scaled_dot_product_attention(a, b, b, is_causal=True), t.contiguous(), (t * t).contiguous())
"""
EXPRESSIONS = [
    *(f"torch.{name}(x)" for name in UNARY.split()),
    *(f"torch.{name}(x.abs())" for name in POSITIVE.split()),
    *(f"torch.{name}(x, v)" for name in BINARY.split()),
    *(f"torch.{name}(t, 1 + m % 3)" for name in ALONG.split()),
    *(f"F.{name}(x)" for name in ACTIVATIONS.split()),
    *(line.strip() for line in OTHERS.strip().splitlines()),
]
CASES = [(expression, dtype) for expression in EXPRESSIONS for dtype in ("float32", "float16", "bfloat16")]
COMPLEX = """
    torch.view_as_real(torch.view_as_complex(r(m, n, 2).contiguous()) * torch.polar(v.abs(), r(n))).flatten(1)
    z = torch.complex(x, y); q = (z * z.conj() + x - z * 0.5j)[i]; q.real, q.imag, z.abs()
    z = torch.exp(1j * x); torch.view_as_real(torch.cat([z, -z]).sum(0))
"""
CASES += [(line.strip(), "float32") for line in COMPLEX.strip().splitlines()]
