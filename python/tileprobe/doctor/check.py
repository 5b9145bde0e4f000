"""One line of the doctor's report."""

from typing import Literal, NamedTuple


class Check(NamedTuple):
    name: str
    status: Literal["ok", "skipped", "warning", "failed"]
    detail: str
    advice: str = ""
