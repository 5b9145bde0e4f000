"""Starts each command: refuses what can be refused at once, and hands the rest to the supervisor."""

import argparse
import os
import shutil

from tileprobe import _core
from tileprobe.runner.inquiry import Inquiry, OutOfTime
from tileprobe.runner.job import NATIVE_SUFFIXES, Job
from tileprobe.runner.output import ReportOutput
from tileprobe.runner.reproducing import places, reducing, replaying, sweeping
from tileprobe.runner.reproducing.focus import focus_of
from tileprobe.runner.supervisor import Sequel, make_scratch_folder, supervise
from tileprobe.runner.vary import rewrite


def replay(arguments: argparse.Namespace) -> int:
    job = Job(arguments.target, [], True, "", True, 0, arguments.timeout, {}, [], [])
    outputs = None if arguments.out is None else places.output_folder(arguments.out)
    return _supervise_bundle(job._replace(experiments=not arguments.no_experiments), _output(arguments), None, outputs)


def reduce(arguments: argparse.Namespace) -> int:
    job = _varied_job(arguments)
    if any(values for _, values in job.vary):
        raise _core.InputError("reduce chooses the values itself: give --vary a NAME alone")
    output = _output(arguments)
    folder = places.new_folder(arguments.out)
    is_bundle = places.is_archive(job.target)
    if job.vary and (is_bundle or job.target.endswith(NATIVE_SUFFIXES)):
        raise _core.InputError("--vary is for a Python test")
    if is_bundle:
        return _supervise_bundle(job, output, lambda inquiry: reducing.reduce(inquiry, folder))
    scratch = make_scratch_folder()
    if job.target.endswith(NATIVE_SUFFIXES):
        output.folder = replaying.sources_in(scratch)
    return supervise(job, output, lambda inquiry: reducing.reduce(inquiry, folder), scratch)


def sweep(arguments: argparse.Namespace) -> int:
    return supervise(_varied_job(arguments), _output(arguments), lambda inquiry: _sweep(inquiry, arguments.scheduler))


def _sweep(inquiry: Inquiry, scheduler: str | None) -> None:
    if not inquiry.first.facts.launches:
        return
    try:
        if inquiry.first.facts.operator_calls:
            from tileprobe.runner.operators.sweeping import OperatorSweep

            OperatorSweep(inquiry).run(scheduler)
        else:
            sweeping.Sweep(inquiry, focus_of(inquiry)).run(scheduler)
    except (OutOfTime, KeyboardInterrupt):
        is_open = inquiry.report.verdict != "bug"
        inquiry.publish(_core.bundle.with_remark(inquiry.report, is_open, "The sweep was cut short."))


def _varied_job(arguments: argparse.Namespace) -> Job:
    return Job.of(arguments)._replace(vary=[rewrite.parse(option) for option in arguments.vary])


def _output(arguments: argparse.Namespace) -> ReportOutput:
    return ReportOutput(arguments, [arguments.target.partition("::")[0]])


def _supervise_bundle(job: Job, output: ReportOutput, sequel: Sequel | None, outputs: str | None = None) -> int:
    saved = _core.bundle.Bundle.read(job.target)
    scratch = make_scratch_folder()
    output.folder = replaying.sources_in(scratch)
    try:
        saved.unpack(output.folder)
    except _core.InputError:
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    job = job._replace(target=os.path.abspath(job.target))
    return supervise(replaying.job_of(saved, job, scratch, outputs), output, sequel, scratch)
