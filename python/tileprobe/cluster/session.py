"""One command's use of a Dask cluster."""

import contextlib
import logging
import os
import pickle
import time
import uuid
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any, TypeVar

from tileprobe import _core
from tileprobe.cluster import agents

T = TypeVar("T")

_SECONDS_TO_CONNECT = 10
_SECONDS_WITHOUT_WORKERS = 60
_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_BETWEEN_COUNTS = 1.0


class Session:
    def __init__(self, address: str) -> None:
        """Refuses a scheduler that does not answer, or that gets no worker."""
        try:
            import distributed
        except ImportError:
            raise _core.InputError('--scheduler needs Dask: pip install "tileprobe[cluster]"') from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # Its failures reach the user as one sentence.
        self._address = address
        passed_on = {name: text for name, text in os.environ.items() if name.startswith(("TILEPROBE_", "PYTHONPATH"))}
        self._place = agents.Place(uuid.uuid4().hex, os.getcwd(), passed_on, version("tileprobe"))
        try:
            self._client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise _core.InputError(f"cannot reach the Dask scheduler at {address}: {error}") from None
        self._staffed_at = time.monotonic()
        try:
            while not (threads := self._count_threads()):
                time.sleep(_SECONDS_BETWEEN_COUNTS / 4)
        except BaseException:
            self._client.close()
            raise
        self.threads = threads

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(Exception):  # An agent that is not told ends by itself.
            if self._client.status == "running":
                self._client.run(agents.dismiss, self._place.session, on_error="ignore", callback_timeout=5)
        self._client.close()

    def run(self, calls: Sequence[Callable[[], T]], tick: Callable[[int], object]) -> list[T]:
        """Gives the results in order. Dask runs a lost worker's calls again. `tick` is told how many have ended."""
        import cloudpickle

        futures = [
            self._client.submit(agents.call, self._place, cloudpickle.dumps(each), pure=False, retries=1)
            for each in calls
        ]
        answers: dict[int, Any] = {}
        count_at = time.monotonic() + _SECONDS_BETWEEN_COUNTS
        try:
            while len(answers) < len(futures):
                for number, future in enumerate(futures):
                    if number not in answers and future.status not in ("pending", "lost"):
                        with contextlib.suppress(TimeoutError):  # Its worker has just died.
                            answers[number] = self._answer_of(future)
                tick(len(answers))
                if time.monotonic() > count_at:
                    self._count_threads()
                    count_at = time.monotonic() + _SECONDS_BETWEEN_COUNTS
                time.sleep(_SECONDS_BETWEEN_LOOKS if len(answers) < len(futures) else 0)
        finally:
            for future in futures:
                future.release()
        return [answers[number] for number in range(len(futures))]

    def _answer_of(self, future: Any) -> Any:
        try:
            packed = future.result(timeout=_SECONDS_TO_CONNECT)
        except TimeoutError:
            raise
        except Exception as error:
            raise _core.InputError(f"a job failed on the Dask cluster at {self._address}: {error!r}") from None
        refusal, answer = pickle.loads(packed)
        if refusal:
            raise _core.InputError(refusal)
        return answer

    def _count_threads(self) -> int:
        try:
            threads: int = sum(self._client.nthreads().values())
        except Exception:
            raise _core.InputError(f"the Dask scheduler at {self._address} no longer answers") from None
        if threads:
            self._staffed_at = time.monotonic()
        elif time.monotonic() - self._staffed_at > _SECONDS_WITHOUT_WORKERS:
            raise _core.InputError(
                f"the Dask scheduler at {self._address} has had no worker for {_SECONDS_WITHOUT_WORKERS} s"
            )
        return threads
