"""The commonest ops of autograd. The others are recorded by PyTorch's own decompositions."""

import math
from typing import Any

from tileprobe._core import tape
from tileprobe.runner.taping import formulas as f
from tileprobe.runner.taping.pytorch.networks import MEAN, attention_scores, for_each_head
from tileprobe.runner.taping.steps import (
    Rule,
    Term,
    at_most,
    equal,
    erf,
    exp,
    extent,
    greater,
    on_axis,
    positions_in,
    select,
    tanh,
    total,
    transposed,
)


def _silu(gradient: Term, x: Term) -> Term:
    gate = f.sigmoid(x)
    return gradient * (gate * (1 + x * (1 - gate)))


def _gelu(gradient: Term, x: Term, approximate: str = "none") -> Term:
    square = x * x
    if approximate == "tanh":
        bent = tanh(f.GELU_SCALE * (x + f.GELU_CUBIC * (square * x)))
        slope = f.GELU_SCALE * (1 + 3 * f.GELU_CUBIC * square)
        return gradient * (0.5 * (1 + bent) + 0.5 * x * (1 - bent * bent) * slope)
    density = exp(-0.5 * square) * (1 / math.sqrt(2 * math.pi))
    return gradient * (0.5 * (1 + erf(x * math.sqrt(0.5))) + x * density)


def _softmax(gradient: Term, y: Term, dim: int, _: object = None) -> Term:
    return y * (gradient - total(gradient * y, dim))


def _layer_norm(gradient: Term, x: Term, shape: list[int], mean: Term, scale: Term, weight: Any, *_: Any) -> list[Term]:
    inner, outer = range(-len(shape), 0), range(len(x.shape) - len(shape))
    normal = (x - mean) * scale
    weighted = gradient if weight is None else gradient * weight
    of_x = (weighted - f.mean(weighted, inner) - normal * f.mean(weighted * normal, inner)) * scale
    return [of_x, total(gradient * normal, outer), total(gradient, outer)]


def _squared_error(gradient: Term, x: Term, target: Term, reduction: int) -> Term:
    return (x - target) * (2 / extent(x, None) if reduction == MEAN else 2) * gradient


def _negative_log_likelihood(
    gradient: Term, x: Term, target: Term, weight: Term | None, reduction: int, ignored: int, weights: Term
) -> Term:
    target, gradient = (on_axis(term, 0, len(x.shape)) for term in (target, gradient))
    share = -(gradient / weights if reduction == MEAN else gradient)
    is_named = equal(tape.read(positions_in(x.shape[-1:]), False), target)
    return select(is_named, select(equal(target, ignored), 0, share if weight is None else share * weight), 0)


def _attention(
    gradient: Term,
    query: Term,
    key: Term,
    value: Term,
    _output: Term,
    _log_sum: Term,
    _dropout: float,
    is_causal: bool,
    attn_mask: Term | None = None,
    scale: float | None = None,
) -> list[Term]:
    batch, heads, _, depth = query.shape

    def shared(x: Term) -> Term:
        own = key.shape[1]
        return x if own == heads else total(x.reshaped([batch, own, heads // own, *x.shape[2:]]), 2)

    weights = f.softmax(attention_scores(query, key, is_causal, attn_mask, scale), -1)
    of_scores = _softmax(gradient @ transposed(for_each_head(value, heads)), weights, -1)
    of_scores = of_scores * (1 / math.sqrt(depth) if scale is None else scale)
    of_query = of_scores @ for_each_head(key, heads)
    return [of_query, shared(transposed(of_scores) @ query), shared(transposed(weights) @ gradient)]


FUSED: dict[str, Rule] = {
    "threshold_backward": lambda gradient, x, threshold: select(at_most(x, threshold), 0, gradient),
    "leaky_relu_backward": lambda gradient, x, slope, _: select(greater(x, 0), gradient, gradient * slope),
    "sigmoid_backward": lambda gradient, y: gradient * (y * (1 - y)),
    "tanh_backward": lambda gradient, y: gradient * (1 - y * y),
    "softplus_backward": lambda gradient, x, beta, _: gradient * f.sigmoid(x if beta == 1 else x * beta),
    "mse_loss_backward": _squared_error,
    "nll_loss_backward": _negative_log_likelihood,
    "silu_backward": _silu,
    "gelu_backward": _gelu,
    "_softmax_backward_data": _softmax,
    "_log_softmax_backward_data": lambda gradient, y, dim, _: gradient - exp(y) * total(gradient, dim),
    "native_layer_norm_backward": _layer_norm,
    "_scaled_dot_product_flash_attention_for_cpu_backward": _attention,
}
