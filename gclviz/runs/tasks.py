"""Background work other than training: it reports progress, is shared, and can be cancelled."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from gclviz.analysis.memo import key_of
from gclviz.ops.device import memory_errors
from gclviz.ops.progress import listener

ABANDONED_SECONDS = 120.0
_T = TypeVar("_T")
# Apart, so that maps and sweeps can never take the threads that a slider needs.
_LANES = {"view": threading.Semaphore(4), "slow": threading.Semaphore(2)}
_LANES["sweep"] = threading.Semaphore(1)
_LANES["lesson"] = threading.Semaphore(1)  # tiny models hold the interpreter, so two gain nothing
_lock = threading.Lock()
_running: dict[Hashable, "Task[Any]"] = {}


@dataclass(eq=False)
class Task(Generic[_T]):
    progress: float = 0
    started: bool = False
    done: threading.Event = field(default_factory=threading.Event)
    _key: Hashable = None
    _waiters: dict[Hashable, float] = field(default_factory=dict)  # each one's deadline
    _value: Any = None
    _error: BaseException | None = None

    def result(self) -> _T:
        self.done.wait()
        if self._error is not None:
            raise self._error
        return self._value

    @property
    def cancelled(self) -> bool:
        return isinstance(self._error, CancelledError)

    def hold(self, waiter: Hashable, seconds: float = ABANDONED_SECONDS) -> None:
        """Keep the work going for so long, on this waiter's account."""
        with _lock:
            self._waiters[waiter] = time.monotonic() + seconds

    def leave(self, waiter: Hashable) -> None:
        """The work stops at its next report, unless someone else waits for it."""
        self.hold(waiter, -1)

    def _report(self, fraction: float) -> None:
        self.progress = min(1.0, max(0.0, fraction))
        with _lock:
            if max(self._waiters.values()) < time.monotonic():
                _running.pop(self._key, None)
                raise CancelledError

    def _run(self, lane: str, function: Callable[..., _T], args: tuple[Any, ...]) -> None:
        listener.set(self._report)
        try:
            with _LANES[lane], memory_errors("Try a smaller k or δ, or a smaller graph."):
                self._report(0)
                self.started = True
                self._value = function(*args)
        except BaseException as error:
            self._error = error
        with _lock:
            if _running.get(self._key) is self:
                del _running[self._key]
        self.done.set()


def task_key(function: Callable[..., Any], *args: Any) -> Hashable:
    return key_of(function, getattr(function, "__self__", None), *args)


def start(waiter: Hashable, lane: str, function: Callable[..., _T], *args: Any) -> Task[_T]:
    """Begin `function(*args)`, or join the same call if it is under way."""
    key = task_key(function, *args)
    with _lock:
        is_new = key not in _running
        task = _running.setdefault(key, Task(_key=key))
        task._waiters[waiter] = time.monotonic() + ABANDONED_SECONDS
    if is_new:
        threading.Thread(target=task._run, args=(lane, function, args), daemon=True).start()
    return task
