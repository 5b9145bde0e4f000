"""Faults in the calls of the cube core: a `Matmul` named `mm`, and the copies and loads around `Mmad`."""

import re

import blame
from faults import LONG, OFFSET, SHORT, Rule, code, substitute
from source import Kernel, Line


def product(kernel: Kernel, line: Line, edited: str) -> set[Line]:
    """Also the calls that multiply and give the result: it is they that lack what was left out."""
    return {line} | {other for other in kernel.after(line) if re.search(r"mm\.(Iterate|GetTensorC)", other.text)}


# fmt: off
RULES: list[Rule] = [
    substitute("cube-layout", f"{OFFSET} formula", blame.statement, code,
               (r"(SetTensor[AB]\(.*), true\)", r"\1)"), (r"(SetTensor[AB]\([^,]*)\);", r"\1, true);"),
               (r"(LoadData2DParams\(.*)true", r"\1false"), (r"(LoadData2DParams\(.*)false", r"\1true"),
               (r"(LoadData2DParams\(i, \d), 2", r"\1, 1"), (r"(?<=LoadData2DParams\()i", "0"),
               (r"(Nd2NzParams\(1, \w+, (\w+), 0), \w+", r"\1, \2"),
               (r"(FixpipeParamsV220\(\w+, (\w+)), \w+", r"\1, \2")),
    substitute("cube-extent", SHORT, blame.readers, code,
               (r"((?:SetTail|MmadParams|FixpipeParamsV220)\(\w+)", r"\1 - 8"),
               (r"((?:SetTail|SetSingleShape)\(.*)\);", r"\1 - 8);"), (r"(MmadParams\(\w+, \w+, \w+)", r"\1 / 2"),
               (r"(Nd2NzParams\(1, \w+)", r"\1 - 8")),
    substitute("cube-extent", LONG, product, code, (r"^\s*mm\.(SetTail|SetSingleShape).*", "")),
    substitute("cube-sum", "formula", product, code, (r"^\s*mm\.SetBias.*", "")),
    substitute("cube-sum", "core-overlap formula", blame.statement, code, (r"(IterateAll\(\w+), 1\)", r"\1)")),
    substitute("cube-sum", "formula", blame.statement, code, (r"(MmadParams.*, )\w+ == 0", r"\1true")),
    substitute("cube-sum", "uninitialized stale-state", blame.unset, code,
               (r"(MmadParams.*, )\w+ == 0", r"\1false")),
]
# fmt: on
