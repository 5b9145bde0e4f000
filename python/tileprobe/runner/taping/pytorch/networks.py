"""Norms, attention, losses, convolution and pooling."""

import math
from collections.abc import Sequence
from typing import Any

import numpy

from tileprobe._core import tape
from tileprobe.runner.taping import formulas as f
from tileprobe.runner.taping.steps import (
    Rule,
    Term,
    UnrecordableError,
    absolute,
    exp,
    fold,
    id_of,
    ids_of,
    less,
    log,
    maximum,
    on_axis,
    rsqrt,
    select,
    total,
    transposed,
    unequal,
)

NONE, MEAN = 0, 1  # How a loss is reduced.


def _affine(x: Term, weight: Term | None, bias: Term | None) -> Term:
    x = x if weight is None else x * weight
    return x if bias is None else x + bias


def _by_channel(x: Term, *parameters: Term | None) -> list[Any]:
    return [parameter and on_axis(parameter, 1, len(x.shape)) for parameter in parameters]


def _standardised(x: Term, axes: Sequence[int], eps: float) -> tuple[Term, Term, Term]:
    centre, centred, variance = f.moments(x, axes)
    scale = rsqrt(variance + eps)
    return centred * scale, centre, scale


def _layer_norm(x: Term, shape: list[int], weight: Term | None, bias: Term | None, eps: float) -> list[Term]:
    normal, *statistics = _standardised(x, range(-len(shape), 0), eps)
    return [_affine(normal, weight, bias), *statistics]


def _group_norm(
    x: Term, weight: Term | None, bias: Term | None, batch: int, channels: int, area: int, groups: int, eps: float
) -> list[Term]:
    normal, *statistics = _standardised(x.reshaped([batch, groups, channels // groups * area]), [2], eps)
    return [_affine(normal.reshaped(x.shape), *_by_channel(x, weight, bias)), *statistics]


def _batch_norm(x: Term, weight: Any, bias: Any, mean: Any, variance: Any, trains: bool, _: float, eps: float) -> Any:
    weight, bias, mean, variance = _by_channel(x, weight, bias, mean, variance)
    if not trains:
        return _affine((x - mean) * rsqrt(variance + eps), weight, bias)
    normal, *statistics = _standardised(x, [0, *range(2, len(x.shape))], eps)
    return [_affine(normal, weight, bias), *statistics]


def for_each_head(x: Term, heads: int) -> Term:
    """Several heads of the query may share a key and a value."""
    batch, own, *rest = x.shape
    shared = x.reshaped([batch, own, 1, *rest]).broadcast([batch, own, heads // own, *rest])
    return shared.reshaped([batch, heads, *rest])


def attention_scores(query: Term, key: Term, is_causal: bool, mask: Term | None, scale: float | None) -> Term:
    scores = query @ transposed(for_each_head(key, query.shape[1]))
    scores = scores * (1 / math.sqrt(query.shape[-1]) if scale is None else scale)
    if is_causal:
        scores = select(tape.read(numpy.tri(*scores.shape[-2:], dtype=numpy.bool_), False), scores, -math.inf)
    return scores if mask is None else scores + mask


def _attention(
    query: Term,
    key: Term,
    value: Term,
    dropout: float = 0,
    is_causal: bool = False,
    attn_mask: Term | None = None,
    scale: float | None = None,
) -> list[Term]:
    scores = attention_scores(query, key, is_causal, attn_mask, scale)
    peak = fold("max", scores, -1)
    raised = exp(scores - peak)
    weight = total(raised, -1)
    return [(raised / weight) @ for_each_head(value, query.shape[1]), log(weight) + peak]


def _loss(of_elements: Rule) -> Rule:
    def rule(x: Term, target: Term, reduction: int = MEAN, *options: float) -> Term:
        return _reduced(of_elements(x, target, *options), reduction)

    return rule


def _reduced(losses: Term, reduction: int) -> Term:
    return losses if reduction == NONE else f.mean(losses) if reduction == MEAN else total(losses)


def _huber(x: Term, target: Term, delta: float = 1) -> Term:
    distance = absolute(x - target)
    return select(less(distance, delta), 0.5 * distance * distance, delta * (distance - 0.5 * delta))


def _smooth_l1(x: Term, target: Term, beta: float = 1) -> Term:
    distance = absolute(x - target)
    return select(less(distance, beta), 0.5 * distance * distance / beta, distance - 0.5 * beta)


def _cross_entropy(x: Term, target: Term, weight: Term | None = None, reduction: int = MEAN) -> Term:
    losses = -(target * maximum(log(x), -100) + (1 - target) * maximum(log(1 - x), -100))
    return _reduced(_affine(losses, weight, None), reduction)


def _cross_entropy_of_logits(
    x: Term, target: Term, weight: Term | None = None, positive: Term | None = None, reduction: int = MEAN
) -> Term:
    surprise = f.log_add_exp(-x, 0)
    losses = (1 - target) * x + (surprise if positive is None else ((positive - 1) * target + 1) * surprise)
    return _reduced(_affine(losses, weight, None), reduction)


def picked(x: Term, axis: int, target: Term) -> Term:
    """The element that each target names. One that is to be ignored names any."""
    places = numpy.array(target.values(), numpy.int64).reshape(target.shape).clip(0, x.shape[axis] - 1)
    ids = numpy.take_along_axis(ids_of(x), numpy.expand_dims(places, axis), axis).reshape(target.shape)
    return tape.apply("move", Term(ids, x.dtype), target)


def _negative_log_likelihood(x: Term, target: Term, weight: Term | None, reduction: int, ignored: int) -> list[Any]:
    axis = min(1, len(x.shape) - 1)
    target = target if axis else target.reshaped([])
    counts = unequal(target, ignored)
    weight = weight and picked(on_axis(weight, axis, len(x.shape)).broadcast(x.shape), axis, target)
    losses = select(counts, _affine(-picked(x, axis, target), weight, None), 0)
    if reduction == NONE:
        return [losses]
    weights = total(counts if weight is None else select(counts, weight, 0))
    return [total(losses) / weights if reduction == MEAN else total(losses), weights]


def _windows(x: Term, size: Any, stride: Any, padding: Any, dilation: Any, fill: float) -> Term:
    """From [..., *area] to [..., *places, *size]."""
    rank = len(size)
    stride, padding, dilation = (numpy.broadcast_to(option, rank) for option in (stride, padding, dilation))
    if padding.any():
        margins = [(0, 0)] * (len(x.shape) - rank) + [(margin, margin) for margin in padding]
        x = Term(numpy.pad(ids_of(x), margins, constant_values=id_of(fill, x.dtype)), x.dtype)
    strides = [math.prod(x.shape[axis + 1 :]) for axis in range(len(x.shape))]
    places = (x.shape[-rank:] - dilation * (numpy.array(size) - 1) - 1) // stride + 1
    return x.strided(
        [*x.shape[:-rank], *places.tolist(), *size],
        [*strides[:-rank], *(strides[-rank:] * stride).tolist(), *(strides[-rank:] * dilation).tolist()],
    )


def _convolution(x: Term, weight: Term, bias: Term | None, stride: Any, padding: Any, dilation: Any, *rest: Any) -> Any:
    is_transposed, _, groups = rest
    if is_transposed:
        raise UnrecordableError
    filters, depth, *size = weight.shape
    batch, rank = x.shape[0], len(size)
    grouped = x.reshaped([batch, groups, depth, *x.shape[2:]])
    windows = _windows(grouped, size, stride, padding, dilation, 0)
    places, length = windows.shape[3 : 3 + rank], depth * math.prod(size)
    lines = windows.permuted([0, 1, *range(3, 3 + rank), 2, *range(3 + rank, 3 + 2 * rank)])
    columns = transposed(lines.reshaped([batch, groups, math.prod(places), length]))
    result = (weight.reshaped([groups, filters // groups, length]) @ columns).reshaped([batch, filters, *places])
    return _affine(result, None, *_by_channel(x, bias))


def _max_pool(rank: int) -> Rule:
    def rule(x: Term, size: Any, stride: Any = (), padding: Any = 0, dilation: Any = 1, ceils: bool = False) -> Term:
        if ceils:
            raise UnrecordableError
        size = size * (rank // len(size))
        return fold("max", _windows(x, size, stride or size, padding, dilation, -math.inf), range(-rank, 0))

    return rule


def _average_pool(rank: int) -> Rule:
    def rule(
        x: Term,
        size: Any,
        stride: Any = (),
        padding: Any = 0,
        ceils: bool = False,
        counts_padding: bool = True,
        divisor: int | None = None,
    ) -> Term:
        if ceils or (numpy.any(padding) and not counts_padding):
            raise UnrecordableError
        size = size * (rank // len(size))
        return total(_windows(x, size, stride or size, padding, 1, 0), range(-rank, 0)) / (divisor or math.prod(size))

    return rule


FUSED: dict[str, Rule] = {
    "native_layer_norm": _layer_norm,
    "native_group_norm": _group_norm,
    "native_batch_norm": _batch_norm,
    "_scaled_dot_product_flash_attention_for_cpu": _attention,
    "mse_loss": _loss(lambda x, target: f.power(x - target, 2)),
    "huber_loss": _loss(_huber),
    "smooth_l1_loss": _loss(_smooth_l1),
    "binary_cross_entropy": _cross_entropy,
    **dict.fromkeys(("nll_loss_forward", "nll_loss2d_forward"), _negative_log_likelihood),
    "binary_cross_entropy_with_logits": _cross_entropy_of_logits,
    "convolution": _convolution,
    **{f"max_pool{rank}d_with_indices": _max_pool(rank) for rank in (2, 3)},
    **{f"avg_pool{rank}d": _average_pool(rank) for rank in (2, 3)},
}
