"""Holds reports against the mutants' answers, and sums them up."""

import statistics
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mutator import Answer, Mutant

Result = dict[str, Any]

_COLUMNS = ["mutants", "verdict", "+ cause", "+ line", "excused", "patched", "median s"]


def judge(mutant: Mutant, report: dict[str, Any], seconds: float) -> Result:
    """As on the shared cases, only the first finding counts. For a double, it may explain either fault."""
    findings = report.get("findings") or [{}]
    first, verdict = findings[0], report["verdict"] == mutant.verdict
    return {
        "name": mutant.name,
        "kind": mutant.kind,
        "language": mutant.name.partition("_")[0],
        "expected": [vars(answer) for answer in mutant.answers],
        "said": report["verdict"],
        "findings": [[finding.get("cause"), *_place(finding)] for finding in findings if finding],
        "summary": report.get("summary"),
        "verdict": verdict,
        "cause": verdict and any(first.get("cause") in answer.causes for answer in mutant.answers),
        "solved": verdict and (not mutant.answers or any(_explains(first, answer) for answer in mutant.answers)),
        "all_found": verdict and all(any(_explains(f, answer) for f in findings) for answer in mutant.answers),
        "excused": mutant.verdict == "bug" and report["verdict"] in ("pass", "acceptable"),
        "false_alarm": mutant.verdict != "bug" and report["verdict"] == "bug",
        "patched": any(finding.get("patch") for finding in findings),
        "seconds": round(seconds, 2),
    }


def describe(result: Result) -> str:
    head = f"{result['name']:50} {result['seconds']:5.1f} s  "
    if result["solved"]:
        return head + "solved"
    said = " ".join(f"{cause} at {file}:{line}" for cause, file, line in result["findings"][:1])
    wanted = (f"{'|'.join(a['causes'])} at {','.join(str(line) for _, line in a['lines'])}" for a in result["expected"])
    return f"{head}{result['said']} {said}; expected {' or '.join(wanted) or 'pass'}"


def totals(results: list[Result]) -> dict[str, tuple[int, int]]:
    """Each headline figure, as a count and what it is counted among."""
    mutants = [result for result in results if result["kind"] != "correct"]
    faulty = [result for result in mutants if result["kind"] != "tolerance"]
    groups = {
        "verdict, cause and line right": ("solved", mutants),
        "faults called pass or acceptable": ("excused", faulty),
        "faults with a verified patch": ("patched", faulty),
        "doubles with both faults found": ("all_found", [result for result in mutants if result["kind"] == "double"]),
        "correct kernels called a bug": ("false_alarm", [result for result in results if result not in faulty]),
    }
    return {title: (sum(result[key] for result in among), len(among)) for title, (key, among) in groups.items()}


def tables(results: list[Result], markdown: bool) -> str:
    mutants = [result for result in results if result["kind"] != "correct"]
    parts = [
        _table("kind", mutants, lambda result: result["kind"]),
        _table("cause", [r for r in mutants if r["kind"] != "double"], lambda r: r["expected"][0]["causes"][0]),
        _table("language", mutants, lambda result: result["language"]),
        [["in all", "count", "share"]]
        + [[title, f"{count} of {of}", _share(count, of)] for title, (count, of) in totals(results).items()],
    ]
    return "\n\n".join(_markdown(rows) if markdown else _aligned(rows) for rows in parts)


def _explains(finding: dict[str, Any], answer: Answer) -> bool:
    return finding.get("cause") in answer.causes and (not answer.lines or _place(finding) in answer.lines)


def _place(finding: dict[str, Any]) -> tuple[str, int]:
    location = finding.get("location") or {}
    return Path(location.get("file") or "").name, location.get("line") or 0


def _table(title: str, results: list[Result], key: Callable[[Result], str]) -> list[list[str]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    rows = [[title, *_COLUMNS]]
    for name, group in sorted(groups.items()):
        right, caused, solved, excused, patched = (
            sum(result[column] for result in group) for column in ("verdict", "cause", "solved", "excused", "patched")
        )
        shares = [_share(count, len(group)) for count in (right, caused, solved)]
        median = statistics.median(result["seconds"] for result in group)
        rows.append([name, str(len(group)), *shares, str(excused), _share(patched, len(group)), f"{median:.1f}"])
    return rows


def _share(count: int, of: int) -> str:
    return f"{count / of:.0%}" if of else "-"


def _aligned(rows: list[list[str]]) -> str:
    return "\n".join(f"{row[0]:34}" + "".join(f"{cell:>11}" for cell in row[1:]) for row in rows)


def _markdown(rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([lines[0], "|---" + "|--:" * (len(rows[0]) - 1) + "|", *lines[1:]])
