"""Ops that make tensors or move their elements. PyTorch shows where each goes, when it runs the op on ids."""

from collections.abc import Callable
from typing import Any

import torch

from tileprobe._core import tape
from tileprobe.runner.taping.pytorch.arithmetic import top
from tileprobe.runner.taping.pytorch.call import Call, Recorder, as_operand, plain
from tileprobe.runner.taping.steps import (
    Term,
    UnrecordableError,
    flat,
    id_of,
    ids_of,
    joined,
    on_axis,
    positions_in,
)

_aten = torch.ops.aten
_REDUCTIONS = {"add": "sum", "sum": "sum", "multiply": "prod", "prod": "prod", "amax": "max", "amin": "min"}


def _fresh(call: Call) -> Any:
    """From `torch.tensor` or `from_numpy`. One number is as good as written in the test."""
    tensor = call.result
    if tensor.dim() == 0:
        return tape.number(tensor.item(), tensor.dtype)
    return lambda: tape.read(tensor, False)


def _item(call: Call) -> Any:
    tensor = call.arguments[0]
    return lambda: tape.give_number(tape.read(tensor), call.result, tensor.dtype)


def _rearranged(data: int = 1) -> Recorder:
    """For an op whose first arguments hold the data. What it fills with zeros gets the id of a constant."""

    def record(call: Call) -> Term:
        def as_ids(value: Any) -> Any:
            return torch.from_numpy(ids_of(tape.cast(tape.read(value), call.dtype)))

        arguments = [*map(as_ids, call.arguments[:data]), *call.arguments[data:]]
        fill = arguments.pop() if call.op == _aten.constant_pad_nd.default and len(arguments) == 3 else 0
        op = call.op if call.is_in_place else call.functional_op() or call.op.overloadpacket
        ids = op(*arguments, **call.inputs_by_keyword())
        if not ids.all():
            ids = ids.masked_fill(ids == 0, id_of(fill, call.dtype))
        return Term(ids, call.dtype)

    return record


def _joining(stacks: bool) -> Recorder:
    def record(call: Call) -> Term:
        parts, *dim = call.arguments
        return joined([tape.read(part) for part in parts], dim[0] if dim else 0, call.dtype, stacks)

    return record


def _positions(tensor: Any) -> Any:
    return torch.from_numpy(positions_in(tensor.shape))


def _gathering(op: Any, index_of: Callable[..., Term | None]) -> Recorder:
    """`index_of` gives the indices in a shape that can be broadcast to the result's."""

    def record(call: Call) -> Any:
        source, *rest = call.arguments
        positions = op(_positions(source), *rest)
        index = index_of(source, *rest)

        def finish() -> None:
            (output,) = call.outputs()
            taken = tape.take(source, positions, output)
            tape.write(output, taken if index is None else tape.apply("move", taken, index))

        return finish

    return record


def _index_along(source: Any, dim: int, index: Any) -> Term | None:
    if source.dim() == 0:
        return None
    term = tape.read(index)
    return term.reshaped(term.shape + [1] * (source.dim() - 1 - dim % source.dim()))


def _sole_index(source: Any, indices: list[Any]) -> Term | None:
    given = [(dim, index) for dim, index in enumerate(indices) if index is not None]
    return _index_along(source, *given[0]) if len(given) == 1 and given[0][1].dtype.itemsize > 1 else None


def _picking(dim_at: int) -> Recorder:
    """For an op that gives elements along an axis and their places, in an order that it leaves open."""

    def record(call: Call) -> Any:
        source, dim = call.arguments[0], next(iter(call.arguments[dim_at:]), -1)
        operand = tape.read(source)

        def finish() -> None:
            values, places = (part if part.dim() == source.dim() else part.unsqueeze(dim) for part in call.outputs())
            index = tape.opaque(places, [operand])
            taken = tape.take(source, _positions(source).gather(dim, places), values)
            tape.write(values, tape.apply("move", taken, index))

        return finish

    return record


def _top_k(call: Call) -> Any:
    is_sorted = len(call.arguments) < 5 or call.arguments[4]
    return (plain(top) if is_sorted else _picking(dim_at=2))(call)


def _scattered(call: Call, positions: Any, values: Any, reduction: str | None = None, joins: bool = True) -> Any:
    target = call.arguments[0]
    tape.work_in(target.dtype)
    term = values if isinstance(values, Term) else as_operand(values)
    term = tape.cast(term if isinstance(term, Term) else tape.constant(term), target.dtype)
    term = term.reshaped(term.shape[max(0, len(term.shape) - positions.dim()) :]).broadcast(positions.shape)
    if call.is_in_place and not reduction:
        return lambda: positions.numel() and tape.put(target, positions, term)
    return tape.scatter(tape.read(target), positions, term, reduction, joins)


def _index_put(call: Call) -> Any:
    target, indices, values, *options = call.arguments
    return _scattered(call, _aten.index(_positions(target), indices), values, "sum" if options and options[0] else None)


def _scatter(reduction: str | None = None) -> Recorder:
    def record(call: Call) -> Any:
        target, dim, index, values, *named = call.arguments
        how = reduction or call.keywords.get("reduce") or next(iter(named), None)
        if how and how not in _REDUCTIONS:
            raise UnrecordableError
        if isinstance(values, torch.Tensor):
            values = tape.apply("move", tape.read(values[tuple(map(slice, index.shape))]), tape.read(index))
        positions = _positions(target).gather(dim, index)
        return _scattered(call, positions, values, how and _REDUCTIONS[how], call.keywords.get("include_self", True))

    return record


def _write_along(reduction: str | None = None) -> Recorder:
    def record(call: Call) -> Any:
        target, dim, index, values = call.arguments
        if "alpha" in call.keywords:
            tape.work_in(target.dtype)
            values = tape.read(values) * call.keywords["alpha"]
        return _scattered(call, _positions(target).index_select(dim, index), values, reduction)

    return record


def _masked_scatter(call: Call) -> Any:
    target, mask, values = call.arguments
    positions = _positions(target).masked_select(mask)
    return _scattered(call, positions, flat(tape.read(values)).strided(positions.shape, [1]))


def _embedding_backward(call: Call) -> Term:
    gradient, index, _, padding, by_frequency = call.arguments
    if by_frequency:
        raise UnrecordableError
    tape.work_in(call.dtype)
    counts = index != padding
    values = Term(torch.from_numpy(ids_of(tape.read(gradient)))[counts], call.dtype)
    zeros = tape.constant(0).broadcast(call.result.shape)
    return tape.scatter(zeros, _positions(call.result)[index[counts]], values, "sum", False)


def _all(names: str, recorder: Recorder) -> dict[str, Recorder]:
    return dict.fromkeys(names.split(), recorder)


SPECIAL: dict[str, Recorder] = {
    **_all(
        "empty empty_like empty_strided empty_permuted new_empty new_empty_strided",
        lambda call: lambda: tape.forget(call.outputs()[0]),
    ),
    **_all("zeros zeros_like new_zeros zero", lambda call: 0),
    **_all("ones ones_like new_ones", lambda call: 1),
    **_all("full full_like new_full fill scalar_tensor", lambda call: as_operand(call.arguments[-1])),
    **_all("clone _to_copy lift_fresh_copy", lambda call: tape.read(call.arguments[0])),
    "copy": lambda call: tape.read(call.arguments[1]),
    "cat": _joining(stacks=False),
    "stack": _joining(stacks=True),
    "lift_fresh": _fresh,
    "_local_scalar_dense": _item,
    **_all(
        """flip roll repeat tril triu constant_pad_nd reflection_pad1d reflection_pad2d replication_pad1d
        replication_pad2d diag_embed pixel_shuffle pixel_unshuffle channel_shuffle slice_backward select_backward
        diagonal_backward diagonal_copy""",
        _rearranged(),
    ),
    **_all("slice_scatter select_scatter diagonal_scatter", _rearranged(data=2)),
    "index": _gathering(_aten.index, _sole_index),
    "index_select": _gathering(_aten.index_select, _index_along),
    "gather": _gathering(_aten.gather, lambda source, dim, index: tape.read(index)),
    "take": _gathering(_aten.take, lambda source, index: tape.read(index)),
    "embedding": _gathering(_aten.embedding, lambda table, index, *_: on_axis(tape.read(index), 0, index.dim() + 1)),
    "topk": _top_k,
    "kthvalue": _picking(dim_at=2),
    "median.dim": _picking(dim_at=1),
    "masked_select": _gathering(_aten.masked_select, lambda *_: None),
    **_all("index_put _index_put_impl", _index_put),
    **_all("scatter scatter_reduce", _scatter()),
    "scatter_add": _scatter("sum"),
    **_all("index_copy index_fill", _write_along()),
    "index_add": _write_along("sum"),
    "masked_scatter": _masked_scatter,
    "embedding_dense_backward": _embedding_backward,
}
