"""The tensor and tile operations. Importing this registers them all."""

from tileprobe.pl.ops import (
    arithmetic,
    arrangement,
    casts,
    creation,
    expansions,
    gathers,
    masks,
    products,
    reductions,
    scatters,
    sorts,
    transfers,
)

__all__ = [
    "arithmetic",
    "arrangement",
    "casts",
    "creation",
    "expansions",
    "gathers",
    "masks",
    "products",
    "reductions",
    "scatters",
    "sorts",
    "transfers",
]
