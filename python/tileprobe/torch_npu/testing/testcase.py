"""The base class of the vendor's unit tests, and their `main`."""

import unittest
from typing import Any

import torch

from tileprobe.base import frames

__tracebackhide__ = True


class TestCase(unittest.TestCase):
    def assertRtolEqual(
        self,
        x: Any,
        y: Any,
        prec: float = 1e-4,
        prec16: float = 1e-3,
        auto_trans_dtype: bool = False,
        message: str | None = None,
    ) -> None:
        """The one number is the absolute tolerance, the relative one, and the share of elements that may miss both."""
        if isinstance(x, list | tuple) and isinstance(y, list | tuple):
            self.assertEqual(len(x), len(y), message)
            for pair in zip(x, y, strict=True):
                self.assertRtolEqual(*pair, prec, prec16, auto_trans_dtype, message)
            return
        x, y = torch.as_tensor(x).cpu(), torch.as_tensor(y).cpu()
        y = y.to(x.dtype) if auto_trans_dtype else y
        if x.shape != y.shape or x.dtype != y.dtype or not x.is_floating_point():
            torch.testing.assert_close(x, y, rtol=0, atol=0, msg=message)
            return
        limit = prec16 if x.element_size() == 2 else prec
        wrong = int((~torch.isclose(x, y, rtol=limit, atol=limit, equal_nan=True)).sum())
        if wrong > limit * x.numel():
            self.fail(message or f"{wrong} of {x.numel()} elements differ by more than {limit:g}")

    def assertEqual(self, first: Any, second: Any, *rest: Any, **keywords: Any) -> None:
        if not (frames.is_array(first) or frames.is_array(second)):
            return super().assertEqual(
                first, second, keywords.get("message", keywords.get("msg", next(iter(rest), None)))
            )
        limit = keywords.get("prec", next((each for each in rest if isinstance(each, float)), 1e-5))
        sides = torch.as_tensor(first).cpu(), torch.as_tensor(second).cpu()
        torch.testing.assert_close(*sides, rtol=0, atol=limit, equal_nan=True, check_dtype=False)


def run_tests() -> None:
    unittest.main()
