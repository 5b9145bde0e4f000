"""Plants faults in correct kernels, and scores what `tileprobe debug` says of them. See docs/accuracy.md."""

import argparse
import difflib
import itertools
import json
import multiprocessing
import os
import random
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import forks
import mutator
import scores
from mutator import Mutant
from source import Kernel

HERE = Path(__file__).resolve().parent
_PER_KIND = {"kernels": 20, "held_out": 10}


def main() -> int:
    arguments = _parser().parse_args()
    root = HERE / ("held_out" if arguments.held_out else "kernels")
    results_file = arguments.json or HERE.parents[1] / "build" / f"mutation-{root.name}.json"
    if arguments.misses:
        arguments.names += [r["name"] for r in json.loads(results_file.read_text())["results"] if not r["all_found"]]
    words = arguments.kernel or [name.partition(".")[0] for name in arguments.names] or [""]
    folders = sorted(root.glob(f"{arguments.language or ''}*_*"))
    kernels = [Kernel(folder) for folder in folders if any(word in folder.name for word in words)]
    queues = _queues(kernels, arguments)
    if not queues:
        sys.exit("no mutant matches")
    if arguments.keep and arguments.names:
        for mutant in itertools.chain(*queues.values()):
            _keep(mutant, kernels, arguments.keep)
        return 0

    if arguments.no_trial_edits:
        arguments.no_patch = True
        os.environ["TILEPROBE_NO_TRIAL_EDITS"] = "1"
    forks.warm_up()
    with ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("fork")) as pool:
        work = partial(_score, arguments=arguments, quota=arguments.per_kind or _PER_KIND[root.name])
        results = list(itertools.chain(*pool.map(work, queues.values())))
    if arguments.screen:
        print(f"{sum(result['kind'] != 'correct' for result in results)} mutants fail their test")
        return 0
    missed = {result["name"] for result in results if not result["all_found"]}
    for mutant in itertools.chain(*queues.values()):
        if arguments.keep and mutant.name in missed:
            _keep(mutant, kernels, arguments.keep)
    results_file.parent.mkdir(parents=True, exist_ok=True)
    results_file.write_text(json.dumps({"totals": scores.totals(results), "results": results}, indent=1))
    print(f"\n{scores.tables(results, arguments.markdown)}")
    return 0


def _queues(kernels: list[Kernel], arguments: argparse.Namespace) -> dict[str, list[Mutant]]:
    """The candidates of each kind. The kernels take turns, so that the first few are spread over them."""
    by_kind = defaultdict(lambda: defaultdict(list))
    for kernel in kernels:
        for mutant in [mutator.original(kernel), *mutator.mutants(kernel, arguments.seed)]:
            named = mutant.name in arguments.names or not (arguments.names or arguments.misses)
            if named and mutant.kind in (arguments.kind or [mutant.kind]):
                by_kind[mutant.kind][kernel.name].append(mutant)
    queues = {}
    for kind, by_kernel in sorted(by_kind.items()):
        turns = random.Random(f"{arguments.seed} {kind}").sample(list(by_kernel.values()), len(by_kernel))
        queues[kind] = [mutant for turn in itertools.zip_longest(*turns) for mutant in turn if mutant]
    return queues


def _score(queue: list[Mutant], arguments: argparse.Namespace, quota: int) -> list[scores.Result]:
    """Scores the first mutants of one kind that fail their test."""
    flags = ["--timeout", str(arguments.timeout)]
    flags += ["--no-patch"] * arguments.no_patch + ["--no-experiments"] * arguments.no_experiments
    if arguments.names or (queue[0].kind == "correct" and not arguments.per_kind):
        chosen = iter(queue)
    else:
        chosen = itertools.islice((m for m in queue if m.kind == "correct" or forks.fails(m)), quota)
    results = []
    for mutant in chosen:
        if arguments.screen:
            results.append({"kind": mutant.kind})
            print(mutant.name, _complaint(mutant) if mutant.kind == "correct" else "", flush=True)
        else:
            outcome = forks.debug(mutant, flags)
            results.append(scores.judge(mutant, outcome.report, outcome.seconds))
            print(scores.describe(results[-1]), file=sys.stderr, flush=True)
    return results


def _complaint(correct: Mutant) -> str:
    outcome = forks.run(correct)
    return f"does not pass:\n{outcome.output}" if outcome.status or "warning" in outcome.output else ""


def _keep(mutant: Mutant, kernels: list[Kernel], root: Path) -> None:
    """Writes a fault case: the sources, `expect.json` and `fix.diff`."""
    folder = root / mutant.name
    mutant.write(folder)
    correct = next(kernel.files for kernel in kernels if mutant.name.startswith(f"{kernel.name}."))
    fixes = (
        difflib.unified_diff(text.splitlines(True), correct[name].splitlines(True), name, name, n=2)
        for name, text in mutant.files.items()
    )
    (folder / "fix.diff").write_text("".join(itertools.chain(*fixes)))
    expected = {"verdict": mutant.verdict, "faults": [vars(answer) for answer in mutant.answers]}
    (folder / "expect.json").write_text(json.dumps(expected) + "\n")
    print(folder)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="MUTANT", help="score only these; with --keep, only write them")
    add("--held-out", action="store_true", help="take the kernels that nobody tunes on")
    add("--kernel", action="append", metavar="WORD", help="only kernels whose name contains this (repeatable)")
    add("--kind", action="append", help="only this kind of fault, or `correct` (repeatable)")
    add("--language", choices=["ascendc", "pypto", "pl"])
    add("--per-kind", type=int, metavar="N", help="mutants of each kind (default: 20, or 10 with --held-out)")
    add("--misses", action="store_true", help="only those that the last run missed")
    add("--seed", type=int, default=0, help="chooses the sample")
    add("--no-patch", action="store_true", help="passed to debug")
    add("--no-trial-edits", action="store_true", help="edit neither the source nor the tape to find a cause")
    add("--no-experiments", action="store_true", help="passed to debug")
    add("--timeout", type=float, default=600, metavar="SECONDS", help="passed to debug")
    add("--jobs", type=int, default=1, metavar="N", help="kinds to score at once")
    add("--keep", type=Path, metavar="FOLDER", help="write each miss there, with its answer and its repair")
    add("--json", type=Path, metavar="FILE", help="for the results (default: under build/)")
    add("--markdown", action="store_true", help="print the tables as Markdown")
    add("--screen", action="store_true", help="only list the mutants that fail their test; diagnose none")
    return parser


if __name__ == "__main__":
    sys.exit(main())
