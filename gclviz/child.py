"""A Python process that calls functions for this one, one at a time.

`multiprocessing` would run the user's script again in the child, and leave the child behind if
its parent were killed. This one ends when its pipe closes.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

import psutil

from gclviz.errors import GclvizError

Tell = Callable[[Any], None]
_NEWS_SECONDS = 0.3


class Child:
    """It calls `prepare` whenever it starts. Functions must be importable, as pickle needs."""

    def __init__(self, name: str, prepare: Callable[[], None]) -> None:
        self._name, self._prepare = name, prepare
        self._turn = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._answered: subprocess.Popen[bytes] | None = None

    @property
    def is_ready(self) -> bool:
        """Whether a call would wait for no start and no `prepare`."""
        return self._answered is not None and self._answered.poll() is None

    def start(self) -> None:
        """Have it prepare now, so that the first call does not wait for that."""
        with self._turn:
            self._running()

    def wait_until_ready(self) -> None:
        self.call(os.getpid)

    def call[T](self, function: Callable[..., T], *args: Any, tell: Tell | None = None) -> T:
        """With `tell`, the function gets one too. Its news comes here a few times a second."""
        with self._turn:
            process = self._running()
            try:
                _send((function, args, tell is not None), process.stdin)
                answer = _receive(process.stdout, tell)
            except BaseException as error:
                process.kill()  # or its late answer would be taken for the next request's
                process.wait()
                if isinstance(error, EOFError | OSError):
                    message = f"{self._name} stopped unexpectedly. Its log has the cause."
                    raise GclvizError(message) from error
                raise
            self._answered = process
        if isinstance(answer, GclvizError):
            raise answer
        return answer

    def _running(self) -> "subprocess.Popen[bytes]":
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            )
            _send(self._prepare, self._process.stdin)
        return self._process


def give_way(niceness: int) -> None:
    """For a child's `prepare`, so that pages go first. It may already stand lower."""
    with suppress(psutil.AccessDenied):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", niceness))


def _send(message: Any, pipe: IO[bytes] | None) -> None:
    assert pipe is not None
    pickle.dump(message, pipe)
    pipe.flush()


def _receive(pipe: IO[bytes] | None, tell: Tell | None) -> Any:
    assert pipe is not None
    while True:
        is_news, message = pickle.load(pipe)  # from our own child, never from a user
        if not (is_news and tell):
            return message
        tell(message)


def _answer(pipe: IO[bytes], function: Callable[..., Any], args: Any, wants_news: bool) -> None:
    due = 0.0

    def tell(news: Any) -> None:
        nonlocal due
        if time.monotonic() >= due:
            _send((True, news), pipe)
            due = time.monotonic() + _NEWS_SECONDS

    try:
        answer = function(*args, tell=tell) if wants_news else function(*args)
    except GclvizError as error:
        answer = error
    _send((False, answer), pipe)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends when the parent's pipe closes
    gc.set_threshold(100_000)  # or the imports spend much of their time looking for cycles
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    try:
        pickle.load(requests)()
        while True:
            _answer(answers, *pickle.load(requests))
    except EOFError:
        pass  # an orderly end frees the libraries' semaphores, which Python would warn of
    except BrokenPipeError:
        os._exit(0)


if __name__ == "__main__":
    _serve()
