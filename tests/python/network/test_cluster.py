"""`--scheduler`, on a real Dask cluster that listens on loopback."""

import contextlib
import json
import os
import pty
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from network_dumps import BF16, mlp, write_msprobe, write_operators, zero_tail

from tileprobe import _core
from tileprobe.base import progress
from tileprobe.cluster import batches, session

pytest.importorskip("distributed")

DASK = sys.executable, "-m", "dask"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")

# On the worker that is to be killed, a trial says that it has begun, and waits.
KERNEL_TEST = """
import os, pathlib, time
import numpy as np
from tileprobe import ascendc

if "VICTIM" in os.environ:
    pathlib.Path(os.environ["VICTIM"]).touch()
    time.sleep(3)
N = 64
x, y = np.arange(N, dtype=np.float32) + 1, np.zeros(N, np.float32)
ascendc.compile("copy.cpp").copy[1](x, y, N)
np.testing.assert_allclose(y, x)
"""
KERNEL = """
#include "kernel_operator.h"
extern "C" __global__ __aicore__ void copy(GM_ADDR x, GM_ADDR y, int n) {
  for (int i = 0; i < n / 8 * 8; ++i) ((__gm__ float*)y)[i] = ((__gm__ float*)x)[i];
}
"""


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Cluster:
    def __init__(self, folder, stack):
        self._folder, self._stack, self._file = folder, stack, folder / "scheduler.json"
        self._start("scheduler", "--port", "0", "--scheduler-file", self._file)
        wait_for(lambda: self._file.exists() and self._file.read_text().endswith("}"))
        self.address = json.loads(self._file.read_text())["address"]

    def add_worker(self, **environment):
        return self._start("worker", self.address, "--nthreads", "1", "--no-nanny", **environment)

    def workers(self):
        with session.Session(self.address) as each:
            return each.threads

    def _start(self, *words, **environment):
        environment = os.environ | environment | {"DASK_TEMPORARY_DIRECTORY": str(self._folder)}
        process = subprocess.Popen([*DASK, *words, *LOOPBACK], cwd=self._folder, env=environment, **QUIET)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        started = Cluster(tmp_path_factory.mktemp("cluster"), stack)
        started.add_worker()
        yield started


@pytest.fixture
def both(cluster, capfd, tmp_path, monkeypatch):
    """Runs a command in this process, here and on the cluster, and gives the one report."""
    from tileprobe.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tileprobe._options.let_interrupt_kill", lambda: None)

    def run(*words):
        outcomes = []
        for extra in ((), ("--scheduler", cluster.address)):
            status = main([*words, "--json", "report.json", *extra])
            outcomes.append((status, capfd.readouterr().out, Path("report.json").read_text()))
        assert outcomes[0] == outcomes[1]
        return json.loads(outcomes[0][2])

    return run


def faulty_network(folder, layers=4):
    write_msprobe(folder / "npu", mlp(BF16, layers, {"Functional.silu.2.forward": zero_tail}))
    write_msprobe(folder / "cpu", mlp(layers=layers))


def test_a_network(both, tmp_path):
    faulty_network(tmp_path)
    (tmp_path / "npu/step0/rank0/dump_tensor_data/Functional.add.0.forward.output.0.npy").write_bytes(b"")
    report = both("compare", "npu", "cpu")
    assert (report["verdict"], len(report["obstacles"])) == ("bug", 1)


def test_folders_of_files(both, tmp_path):
    for side in ("a", "g"):
        (tmp_path / side).mkdir()
        for number in range(40):
            values = np.arange(100.0) + number
            np.save(tmp_path / side / f"t{number}", zero_tail(values) if (side, number) == ("a", 17) else values)
    (tmp_path / "a/t3.npy").write_bytes(b"\x93NUMPY")
    report = both("compare", "a", "g", "--standard", "double-thousandth")
    assert [each["name"] for each in report["comparisons"] if not each["passed"]] == ["t17"]
    assert report["obstacles"][0]["message"].startswith("cannot read a/t3.npy")


def test_conversion(both, cluster, tmp_path):
    from tileprobe.cli import main

    write_operators(tmp_path / "dump", mlp())
    assert both("dump", "convert", "dump", "--out", "here")["verdict"] == "pass"
    assert main(["dump", "convert", "dump", "--out", "there", "--scheduler", cluster.address]) == 0
    here, there = ({file.name: file.read_bytes() for file in Path(out).rglob("*.npy")} for out in ("here", "there"))
    assert (len(here), here) == (52, there)


def test_a_comparison_outlives_one_of_two_workers(both, cluster, tmp_path, monkeypatch):
    faulty_network(tmp_path, layers=24)
    victim, run, killed_at = cluster.add_worker(), session.Session.run, []
    wait_for(lambda: cluster.workers() == 2)

    def run_and_kill(self, calls, tick):
        def watch(finished):
            if finished and not killed_at:
                victim.kill()
                killed_at.append(finished / (len(calls) + 8))
            tick(finished)

        # Pauses among the batches keep the run from ending between two looks.
        return run(self, [*calls[:8], *[lambda: time.sleep(0.1)] * 8, *calls[8:]], watch)

    def without_pauses(*arguments):
        results = run_and_kill(*arguments)
        return results[:8] + results[16:]

    monkeypatch.setattr(session.Session, "run", without_pauses)
    assert both("compare", "npu", "cpu")["findings"][0]["evidence"]["operator"] == "Functional.silu.2.forward"
    assert 0 < killed_at[0] < 1


def test_a_sweep_outlives_one_of_two_workers(cluster, cli, command, tmp_path, tmp_path_factory):
    (tmp_path / "check.py").write_text(KERNEL_TEST)
    (tmp_path / "copy.cpp").write_text(KERNEL)
    words = ["sweep", "check.py", "--vary", "N=8,12,16,20", "--json", "-"]
    here = cli(*words).report
    assert [run["result"] for run in here["sweep"]["axes"][0]["runs"]] == ["passes", "fails"] * 2
    sign = tmp_path_factory.mktemp("victim") / "busy"
    victim = cluster.add_worker(VICTIM=str(sign))
    wait_for(lambda: cluster.workers() == 2)
    words += ["--scheduler", cluster.address]
    with subprocess.Popen([command, *words], cwd=tmp_path, stdout=subprocess.PIPE) as sweep:
        wait_for(lambda: sign.exists() or sweep.poll() is not None)
        victim.kill()
        assert json.loads(sweep.stdout.read()) == here
    assert sign.exists()


def test_a_workers_refusal_reaches_the_user(cluster, tmp_path):
    with session.Session(cluster.address) as each, pytest.raises(ValueError, match="cannot read nothing"):
        each.run([lambda: __import__("tileprobe._core")._core.compare_files("nothing", "nothing")], lambda _: None)


def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr(session, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as deaf, pytest.raises(_core.InputError, match="cannot reach the Dask scheduler"):
        deaf.bind(("127.0.0.1", 0))
        session.Session(f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(_core.InputError, match=r"\[cluster\]"):
        session.Session("unused")


def test_a_terminal_gets_a_bar(monkeypatch):
    monkeypatch.setitem(progress._QUIET_SECONDS, True, 0)
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    kept = os.dup(2)
    os.dup2(terminal, 2)
    try:
        spans = batches.here("comparing", 64, lambda *span: span)
    finally:
        os.dup2(kept, 2)
    assert [index for span in spans for index in range(*span)] == list(range(64))
    assert b"comparing [#####...............] 16/64" in os.read(screen, 1000)
    for descriptor in (screen, terminal, kept):
        os.close(descriptor)
