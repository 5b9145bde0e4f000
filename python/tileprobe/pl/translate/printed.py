"""Where the compiler prints a program in another way than a user writes it."""

import re
from typing import Any

_OPERANDS = {
    "tensor.gather": ("input", "index"),
    "tensor.scatter": ("input", "index", "src"),
    "tensor.matmul_acc": ("acc", "lhs", "rhs", "init_cond"),
}
_OPTIONS = {"dim", "a_trans"}


def as_written(name: str, arguments: list[Any], keywords: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """Operands are printed by position and options by name, whatever the order in a user's call."""
    operands = _OPERANDS.get(name, ())
    if not operands or len(arguments) > len(operands) or _OPTIONS.isdisjoint(keywords):
        return arguments, keywords
    return [], dict(zip(operands, arguments, strict=False)) | keywords


def result_name(carried: str) -> str:
    """What a loop's carry is called after the loop: `out__rv_v2` for `out__iter_v1`."""
    return re.sub(r"__iter_v(\d+)$", lambda found: f"__rv_v{int(found[1]) + 1}", carried)


def source_name(name: str) -> str:
    """`out` for `out__ssa_v0`."""
    return re.sub(r"__[a-z]+_v\d+$", "", name)
