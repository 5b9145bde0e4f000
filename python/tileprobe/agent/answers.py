"""Cuts a report down to what an agent acts on."""

from typing import Any

Answer = dict[str, Any]

MOST_ITEMS = 5
_MOST_CHARACTERS = 2000
_FINDING = ("cause", "location", "message", "seen", "fix", "confirmed", "experiment", "related", "patch")
_COMPARISON = ("name", "count", "mismatches", "max_abs", "max_rel")
_NEXT_STEPS = {
    "pass": "Nothing to mend.",
    "acceptable": "The kernel is right: leave it alone, and see the finding's fix for the tolerance.",
    "bug": "Apply the first finding's patch, or else make its fix. Then run the whole test again.",
    "inconclusive": "Mend the obstacles, if there are any, and try again. Notes are leads, not proof.",
}


def of_report(report: Answer, output: str) -> Answer:
    """`output` is what the command printed. It is passed on only where the report leaves the reason open."""
    verdict = report["verdict"]
    failed = [each for each in report["comparisons"] if not each["passed"]]
    lists = {
        "findings": [_finding(each) for each in report["findings"]],
        "obstacles": [_chosen(each, ("kind", "location", "message")) for each in report["obstacles"]],
        "notes": [_chosen(each, ("cause", "location", "message")) for each in report["notes"]],
        "failed_comparisons": [_comparison(each) for each in failed],
    }
    answer: Answer = {"verdict": verdict, "summary": _clipped(report["summary"]), "next": _NEXT_STEPS[verdict]}
    answer |= {name: items[:MOST_ITEMS] for name, items in lists.items() if items}
    answer |= _chosen(report, ("counterexample", "chain"))
    if left_out := {name: len(items) - MOST_ITEMS for name, items in lists.items() if len(items) > MOST_ITEMS}:
        answer["left_out"] = left_out
    if verdict == "inconclusive" and output.strip():
        answer["output"] = ending_of(output)
    return answer


def ending_of(output: str) -> str:
    return output.strip()[-_MOST_CHARACTERS:]


def _finding(finding: Answer) -> Answer:
    return _chosen(finding, _FINDING) | ({"patch": finding["patch"]} if finding["patch"] else {})  # Never cut.


def _comparison(comparison: Answer) -> Answer:
    first = _chosen(comparison["first_mismatch"] or {}, ("index", "actual", "golden"))
    patterns = [pattern["description"] for pattern in comparison["patterns"][:2]]
    return _chosen(comparison, _COMPARISON) | {"first_mismatch": first, "patterns": patterns}


def _chosen(fields: Answer, names: tuple[str, ...]) -> Answer:
    given = {name: fields[name] for name in names if fields.get(name) not in (None, "", [])}
    return {name: _clipped(value) if isinstance(value, str) else value for name, value in given.items()}


def _clipped(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "..."
