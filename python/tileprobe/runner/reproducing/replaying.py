"""Runs a bundle in place of a test, so that it gets the diagnosis and the experiments of one."""

import io
import os
import re

from tileprobe import _core
from tileprobe._build import OWN_HEADERS
from tileprobe.runner import script
from tileprobe.runner.job import Job
from tileprobe.runner.recorder import Recorder

Bundle = _core.bundle.Bundle

# NumPy stores the types that it lacks as so many raw bytes, as it does for ml_dtypes.
_NUMPY_TYPE = re.compile(r"bool|u?int(8|16|32|64)|fp(16|32|64)")


def sources_in(scratch: str) -> str:
    return os.path.join(scratch, "sources")


def workshop_in(scratch: str) -> _core.bundle.Workshop:
    return _core.bundle.Workshop(sources_in(scratch), str(OWN_HEADERS))


def job_of(saved: Bundle, like: Job, scratch: str, outputs: str | None = None) -> Job:
    """The bundle must be unpacked at `sources_in(scratch)`. The first run writes its outputs into `outputs`."""

    def program(recorder: Recorder) -> int:
        try:
            replay = _core.bundle.Replay(saved, workshop_in(scratch))
        except _core.InputError as error:
            return script.ended_by(error, recorder)
        recorder.amend = replay.amend
        if outputs and not recorder.is_trial:
            _write_outputs(replay, outputs)
        if replay.compare_in(recorder.session):
            return 0
        recorder.failed("the saved launch fails")
        return 1

    return like._replace(
        soc=saved.soc, auto_sync=saved.auto_sync, seed=saved.seed, goldens=[], patch=False, program=program
    )


def _write_outputs(replay: _core.bundle.Replay, folder: str) -> None:
    import numpy

    os.makedirs(folder, exist_ok=True)
    taken: set[str] = set()
    for name, dtype, shape, elements in replay.outputs():
        stem = re.sub(r"\W", "_", name) or "output"
        while stem in taken:
            stem += "_"
        taken.add(stem)
        width, rest = divmod(len(elements), int(numpy.prod(shape)))
        if _NUMPY_TYPE.fullmatch(dtype):
            array = numpy.frombuffer(elements, dtype.replace("fp", "float")).reshape(shape)
        elif width and not rest:
            array = numpy.frombuffer(elements, f"V{width}").reshape(shape)
        else:
            array = numpy.frombuffer(elements, numpy.uint8)
        content = io.BytesIO()
        numpy.save(content, array)
        _core.write_file(os.path.join(folder, f"{stem}.npy"), content.getvalue())
