"""Experiment D's search: which values of a size to try, to learn where failure begins."""

from collections.abc import Callable

from tileprobe import _core

Likeness = _core.guide.Likeness

_BLOCK = 32  # Elements: a whole number of 32-byte blocks in every type.


def search(original: int, attempt: Callable[[int], Likeness | None], budget: int) -> dict[int, Likeness]:
    """Each value that was tried, with what came of it. `attempt` gives None to end the search."""
    tried: dict[int, Likeness] = {}

    def fails(value: int) -> bool:
        nonlocal budget
        if value == original:
            return True
        if value not in tried and budget > 0:
            outcome = attempt(value)
            budget = 0 if outcome is None else budget - 1
            tried[value] = Likeness.DIFFERENT if outcome is None else outcome
        return tried.get(value) is Likeness.SAME

    # A ragged size is held against whole blocks first, since failure need not grow with the size.
    whole, rest = original - original % _BLOCK, original % _BLOCK
    if whole and rest and not fails(whole) and tried.get(whole) is Likeness.PASSES:
        for value in (whole + 1, _BLOCK + rest, rest, _BLOCK):
            if value < original:
                fails(value)
        return tried
    if original < 2:
        return tried
    halves = sorted({original >> shift for shift in range(original.bit_length())})
    low, high = _bisect(halves, fails)
    if tried.get(low) is Likeness.PASSES and not fails(low + 1):  # Failure tends to begin just past a tile.
        step = max(min(original & -original, _BLOCK, low // 2), 1)
        low, _ = _bisect([*range(low + step, high, step), high], fails, low)
        fails(low + 1)
    return tried


def _bisect(values: list[int], fails: Callable[[int], bool], floor: int = 0) -> tuple[int, int]:
    """The last of them is known to fail. Gives one that does not, or else `floor`, and the next, which does."""
    low, high = -1, len(values) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if fails(values[middle]) else (middle, high)
    return values[low] if low >= 0 else floor, values[high]
