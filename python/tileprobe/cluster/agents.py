"""What runs on a Dask worker.

A worker's threads share one working folder and must not fork, so each hands its calls to an agent: a process in the
command's working folder. It stays for the session's next call, with what it has imported and listed.
"""

import contextlib
import os
import pickle
import select
import signal
import socket
import subprocess
import sys
import threading
from importlib.metadata import version
from typing import NamedTuple

_SECONDS_IDLE = 120  # After which an agent takes it that the command was killed.
_SECONDS_TO_END = 2
_START = "import sys; del sys.path[0]; from tileprobe.cluster.agents import serve; serve()"


class Place(NamedTuple):
    session: str
    folder: str
    environment: dict[str, str]
    version: str


_agents: dict[tuple[str, int], "subprocess.Popen[bytes]"] = {}  # By session and thread.
_lock = threading.Lock()


def call(place: Place, request: bytes) -> bytes:
    """Takes a pickled callable. Gives a pickled pair: a refusal or "", and the result."""
    if (own := version("tileprobe")) != place.version:
        return _refusal(f"has tileprobe {own}, and this is {place.version}")
    if not os.path.isdir(place.folder):
        return _refusal(f"does not see {place.folder}: workers need this file system, at the same paths")
    agent = _agent_for(place)
    assert agent.stdin and agent.stdout
    try:
        pickle.dump(request, agent.stdin)
        agent.stdin.flush()
        answer: bytes = pickle.load(agent.stdout)
    except (OSError, EOFError, ValueError, pickle.UnpicklingError):
        # It may have been killed along with this worker. Dask then runs the call elsewhere.
        raise ChildProcessError(f"its process on {socket.gethostname()} ended with status {agent.wait()}") from None
    return answer


def dismiss(session: str) -> None:
    with _lock:
        leaving = [_agents.pop(key) for key in list(_agents) if key[0] == session]
    for agent in leaving:
        agent.send_signal(signal.SIGINT)
    for agent in leaving:
        _bury(agent)


def serve() -> None:
    from tileprobe import _core
    from tileprobe.base import processes, wording

    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    processes.silence()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with contextlib.suppress(EOFError, OSError, KeyboardInterrupt):
        while select.select([requests], [], [], _SECONDS_IDLE)[0]:
            request = pickle.load(requests)
            try:
                answer = pickle.dumps(("", pickle.loads(request)()))
            except _core.InputError as error:
                answer = pickle.dumps((str(error), None))
            except Exception as error:
                answer = _refusal(f"met an internal error: {wording.describe(error)}")
            pickle.dump(answer, answers)
            answers.flush()
    os._exit(0)  # Taking PyTorch apart would only delay the command.


def _refusal(predicate: str) -> bytes:
    return pickle.dumps((f"the Dask worker on {socket.gethostname()} {predicate}", None))


def _agent_for(place: Place) -> "subprocess.Popen[bytes]":
    key = (place.session, threading.get_ident())
    with _lock:
        for ended in [each for each, agent in _agents.items() if agent.poll() is not None]:
            _bury(_agents.pop(ended))
        if key not in _agents:
            # Dask has a thread for each core already.
            environment = os.environ | place.environment | {"PWD": place.folder, "TILEPROBE_THREADS": "1"}
            pipe = subprocess.PIPE
            _agents[key] = subprocess.Popen(
                [sys.executable, "-c", _START], stdin=pipe, stdout=pipe, cwd=place.folder, env=environment
            )
        return _agents[key]


def _bury(agent: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(subprocess.TimeoutExpired):
        agent.wait(_SECONDS_TO_END)
    agent.kill()
    with contextlib.suppress(OSError), agent:
        pass
