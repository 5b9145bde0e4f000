"""Whatever the test does, and however the command ends, there is an answer and nothing is left behind."""

import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import pytest

# Starts a child that hides in a session of its own and ignores SIGTERM, then waits.
SPAWNER = """\
import os, signal, subprocess, sys, time
stubborn = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(flush=True); time.sleep(600)"
child = subprocess.Popen([sys.executable, "-c", stubborn], start_new_session=True, stdout=subprocess.PIPE)
child.stdout.readline()
print(os.getppid(), os.getpid(), child.pid, flush=True)
time.sleep(600)
"""


def alive(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@pytest.mark.parametrize("whole_group", [False, True])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_nothing_behind(command, tmp_path, number, whole_group):
    (tmp_path / "test.py").write_text(SPAWNER)
    (scratch := tmp_path / "tmp").mkdir()
    with subprocess.Popen(
        [command, "debug", "test.py", "--json", "report.json"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        family = [int(word) for word in process.stdout.readline().split()]
        assert len(family) == 3 and list(scratch.iterdir())
        (os.killpg if whole_group else os.kill)(process.pid, number)
        assert process.wait() == -number
        assert eventually(lambda: not any(map(alive, family)))
        assert process.stderr.read() == b""
    assert not list(scratch.iterdir())
    assert not (tmp_path / "report.json").exists()


def test_children_do_not_outlive_a_test_that_ends(cli, tmp_path):
    (tmp_path / "test.py").write_text(SPAWNER.removesuffix("time.sleep(600)\n"))
    result = cli("run", "test.py")
    assert result.status == 0
    assert not any(alive(int(word)) for word in result.stdout.split())


@pytest.mark.parametrize(
    ("statement", "kind", "words"),
    [
        ("time.sleep(600)", "timeout", "time limit of 2 s"),
        ("sum(range(10**15))", "timeout", "time limit of 2 s"),  # No Python code runs in there.
        ("ctypes.string_at(8)", "exception", "signal 11"),
        ("os.abort()", "exception", "signal 6"),
    ],
)
def test_a_test_that_does_not_come_back(cli, tmp_path, statement, kind, words):
    (tmp_path / "测试.py").write_text(f"import ctypes, os, time\nprint('started')\n{statement}\n")
    result = cli("debug", "测试.py", "--timeout", "2" if kind == "timeout" else "0")
    assert (result.status, result.report["verdict"]) == (3, "inconclusive")
    [obstacle] = result.report["obstacles"]
    assert (obstacle["kind"], obstacle["location"]) == (kind, {"file": "测试.py", "line": 3})
    assert words in obstacle["message"]
    assert result.stdout.startswith("started\n")


@pytest.mark.parametrize(
    ("statement", "status", "complaint"),
    [
        ("sys.exit(7)", 7, ""),
        ("os._exit(9)", 9, ""),
        ("sys.exit('no good')", 1, "no good\n"),
        ("os.abort()", 134, "tileprobe: test.py:2: the test was killed by signal 6 (Aborted)\n"),
        (
            "time.sleep(600)",
            124,
            "tileprobe: test.py:2: the test did not end within the time limit of 2 s (--timeout)\n",
        ),
    ],
)
def test_run_passes_on_the_status(cli, tmp_path, statement, status, complaint):
    (tmp_path / "test.py").write_text(f"import os, sys, time\n{statement}\n")
    result = cli("run", "test.py", *(["--timeout", "2"] if status == 124 else []))
    assert (result.status, result.stdout, result.stderr) == (status, "", complaint)


def test_the_terminal_reaches_the_test(command, tmp_path):
    (tmp_path / "test.py").write_text("import sys\nprint('<' + input(), sys.stdin.isatty(), '>')\ninput()\n")
    ours, theirs = pty.openpty()

    def take_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.close(os.open(os.ttyname(0), os.O_RDWR))

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    words = [command, "run", "test.py", "--timeout", "60"]
    with subprocess.Popen(words, cwd=tmp_path, start_new_session=True, preexec_fn=take_terminal, **streams) as process:
        os.close(theirs)
        os.write(ours, b"typed\n")
        shown = b""
        while b">" not in shown:
            shown += os.read(ours, 100)
        assert b"<typed True >" in shown
        os.write(ours, b"\x03")
        assert process.wait() == -signal.SIGINT
    os.close(ours)


@pytest.mark.parametrize("verb", ["run", "debug"])
def test_a_closed_pipe_is_quiet(command, tmp_path, verb):
    (tmp_path / "test.py").write_text("print('x' * 100000)\n")
    source, sink = os.pipe()
    os.close(source)
    done = subprocess.run([command, verb, "test.py"], cwd=tmp_path, stdout=sink, stderr=subprocess.PIPE)
    os.close(sink)
    assert done.stderr == b""
