"""Background jobs, and the threads that run them. All jobs follow the same rules:

- Identical work is one job, which any number of waiters hold.
- A waiter cancels by letting go. A hold also lapses when its waiter has not been seen for
  ABANDONED_SECONDS, unless it is the host's.
- A job that nobody holds stops the next time that it reports progress.
- A job that fails stays, with its error, for as long as it is held. It ends no thread.
"""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal, cast

from gclviz.analysis.memo import is_cached, key_of
from gclviz.errors import GclvizError
from gclviz.ops.device import memory_errors
from gclviz.ops.progress import listener
from gclviz.storage.owners import HOST

ABANDONED_SECONDS = 120.0  # a hidden tab asks only once a minute
MAX_ACTIVE = 3  # jobs that take turns in a lane, each holding its model. A lesson's holds none
Lane = Literal["view", "slow", "training", "sweep", "lesson"]
# Apart, so that maps and sweeps can never take the threads that a slider needs. Tiny models hold
# the interpreter, so the lessons get a further thread only with a further process.
THREADS: dict[Lane, int] = {"view": 4, "slow": 2, "training": 1, "sweep": 1, "lesson": 1}

_log = logging.getLogger(__name__)
_current: ContextVar["Call[Any] | None"] = ContextVar("current", default=None)


@dataclass
class Hold:
    seen: float = field(default_factory=time.monotonic)
    until: float = math.inf  # the step that this waiter has paused at


class Job:
    """Work in steps. One of its lane's threads calls `step`, `rest` and `failed`."""

    def __init__(self, key: Hashable, lane: Lane) -> None:
        self.key, self.lane = key, lane
        self.holds: dict[Hashable, Hold] = {}  # by waiter
        self.progress = self.seconds = 0.0
        self.started = self.is_running = self.is_resting = False
        self.error: BaseException | None = None
        self.done = threading.Event()

    @property
    def wanted(self) -> bool:
        return bool(self.holds)

    @property
    def turn(self) -> float:
        """The lowest goes next: here, so that a long job never holds up a short one."""
        return self.seconds

    def step(self) -> bool:
        """False once there is nothing left."""
        raise NotImplementedError

    def rest(self) -> None:
        """Nobody wants another step for now."""

    def failed(self) -> None:
        """A step has raised `error`."""


class Call[T](Job):
    """`function(*args)` as one step, which tells its progress through `ops.progress.report`."""

    def __init__(self, lane: Lane, function: Callable[..., T], *args: Any) -> None:
        super().__init__(key_of(function, getattr(function, "__self__", None), *args), lane)
        self._function, self._args = function, args
        self.partial: Any = None  # what it last gave to `publish`
        self.has_news = threading.Event()

    @property
    def is_cached(self) -> bool:
        return is_cached(self._function, *self._args)

    def at_once(self) -> T:
        """The call itself, in this thread."""
        return self._function(*self._args)

    def step(self) -> bool:
        listener.set(self.report)
        _current.set(self)
        with memory_errors("Try a smaller k or δ, or a smaller graph."):
            return self.advance()

    def advance(self) -> bool:
        self._value = self.at_once()
        return False

    def report(self, fraction: float) -> None:
        self.progress = min(1.0, max(0.0, fraction))
        if not JOBS.is_held(self):
            raise CancelledError

    def result(self) -> T:
        self.done.wait()
        if self.error is not None:
            raise self.error
        return self._value


def publish(partial: Any) -> None:
    """Give the waiters of the call that is running here something to show in the meantime."""
    if (call := _current.get()) is not None:
        call.partial = partial
        call.has_news.set()


class Scheduler:
    def __init__(self) -> None:
        self.changed = threading.Condition()  # guards the jobs and their holds
        self._jobs: dict[Hashable, Job] = {}  # in order of arrival
        self._threads: Counter[Lane] = Counter()

    def submit[J: Job](self, job: J, waiter: Hashable) -> J:
        """Hold `job`, or the same work if that is under way."""
        with self.changed:
            known = self._jobs.get(job.key)
            if known is None or known.done.is_set():
                self._jobs.pop(job.key, None)
                known = self._jobs[job.key] = job
            known.holds[waiter] = Hold()
            if self._threads[job.lane] < THREADS[job.lane]:
                self._threads[job.lane] += 1
                threading.Thread(target=self._work, args=(job.lane,), daemon=True).start()
            self.changed.notify_all()
            return cast(J, known)

    def held_by[J: Job](self, waiter: Hashable, kind: type[J]) -> list[J]:
        with self.changed:
            return [j for j in self._jobs.values() if isinstance(j, kind) and waiter in j.holds]

    def waiters(self, kind: type[Job]) -> set[Hashable]:
        with self.changed:
            return {w for job in self._jobs.values() if isinstance(job, kind) for w in job.holds}

    def touch(self, *waiters: Hashable) -> None:
        """They are still there."""
        with self.changed:
            for job in self._jobs.values():
                for waiter in job.holds.keys() & waiters:
                    job.holds[waiter].seen = time.monotonic()

    def leave(self, job: Job, waiter: Hashable) -> None:
        with self.changed:
            job.holds.pop(waiter, None)
            if job.done.is_set():
                self.is_held(job)
            self.changed.notify_all()

    def is_held(self, job: Job) -> bool:
        """If it is not, the job is forgotten, so that nobody joins work that is stopping."""
        with self.changed:
            self._lapse(job)
            if not job.holds:
                self._forget(job)
            return bool(job.holds)

    def in_order(self, lane: Lane) -> list[Job]:
        """Everyone's first job before anyone's second, and work that has begun before the rest."""
        earlier: Counter[Hashable] = Counter()
        ranks = {}
        with self.changed:
            for job in self._unfinished(lane):
                if job.wanted:
                    ranks[job] = min(earlier[waiter] for waiter in job.holds), not job.started
                    earlier.update(job.holds.keys())
        return sorted(ranks, key=ranks.__getitem__)

    def close(self) -> None:
        """Let go of every job, and wait for those in training to save their checkpoints."""
        with self.changed:
            for job in self._jobs.values():
                job.holds.clear()
            self.changed.notify_all()
            self.changed.wait_for(lambda: not self._threads["training"])

    def _unfinished(self, lane: Lane) -> list[Job]:
        return [job for job in self._jobs.values() if job.lane == lane and not job.done.is_set()]

    def _forget(self, job: Job) -> None:
        if self._jobs.get(job.key) is job:
            del self._jobs[job.key]

    def _lapse(self, job: Job) -> None:
        cutoff = time.monotonic() - ABANDONED_SECONDS
        for waiter, hold in list(job.holds.items()):
            if hold.seen < cutoff and (waiter != HOST or job.done.is_set()):
                del job.holds[waiter]

    def _next(self, lane: Lane) -> Job | None:
        """The job that this thread attends to next, or None when it may end."""
        while waiting := [job for job in self._unfinished(lane) if not job.is_running]:
            for job in waiting:
                self._lapse(job)
                if not job.holds or not (job.wanted or job.is_resting):
                    return job
            if active := [job for job in self.in_order(lane) if not job.is_running]:
                most = None if lane == "lesson" else MAX_ACTIVE
                return min(active[:most], key=lambda job: job.turn)
            self.changed.wait(1)
        for failed in [job for job in self._jobs.values() if job.done.is_set()]:
            self.is_held(failed)
        return None

    def _work(self, lane: Lane) -> None:
        while True:
            with self.changed:
                if (job := self._next(lane)) is None:
                    self._threads[lane] -= 1
                    self.changed.notify_all()
                    return
                job.is_running, job.is_resting = True, False
                wanted = job.wanted
            going = _attend(job, wanted)
            with self.changed:
                job.is_running, job.is_resting = False, not wanted
                if going and not wanted and not job.holds:
                    going, job.error = False, CancelledError()
                if not going:
                    job.done.set()
                    if job.error is None or not job.holds:
                        self._forget(job)
                self.changed.notify_all()


def _attend(job: Job, wanted: bool) -> bool:
    """A step, or a rest. False once the job has ended."""
    started = time.monotonic()
    try:
        if not wanted:
            job.rest()
            return True
        job.started = True
        return job.step()
    except BaseException as error:
        job.error = error
        if not isinstance(error, GclvizError | CancelledError):
            _log.exception("A background job failed")
        try:
            job.failed()
        except Exception:
            _log.exception("Clearing up after a job failed too")
        return False
    finally:
        job.seconds += time.monotonic() - started


JOBS = Scheduler()
